" The outline of a page in Thole's browser. The first three lines are the plugin's own.
if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'tholeoutline'

syntax match tholeOutlineRole /\%>3l\<\a\+\ze\%( "\%([^"\\]\|\\.\)*"\)\= \[e\d\+\]/ nextgroup=tholeOutlineName skipwhite
syntax match tholeOutlineRef /\%>3l\[e\d\+\]/
syntax match tholeOutlineTarget /\%>3l-> \S\+/
syntax region tholeOutlineText start=/\%>3l"/ skip=/\\./ end=/"/ oneline
syntax region tholeOutlineName start=/"/ skip=/\\./ end=/"/ oneline contained

highlight default link tholeOutlineRole TholeKey
highlight default link tholeOutlineName TholeBarTitle
highlight default link tholeOutlineRef TholeDim
highlight default link tholeOutlineTarget TholeDim
