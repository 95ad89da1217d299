package vt

// content is what a cell shows: a rune or the number of a grapheme cluster, with flags. Zero is an empty cell.
type content uint32

const (
	valueMask content = 1<<28 - 1
	clustered content = 1 << 28 // the value is a number in tables
	wide      content = 1 << 29 // a tail follows
	tail      content = 1 << 30 // the second half of a wide character
	gap       content = 1 << 31 // the last column, left free by a wide character that wrapped
)

type cell struct {
	content content
	style   uint32 // a number in tables
}

type row struct {
	cells  []cell // cells past the end of the slice are empty, in the default style
	joined bool   // it continues the row above
}

// cursor is the state that DECSC saves.
type cursor struct {
	x, y     int // x equals the width while a wrap is pending
	pen      style
	origin   bool    // DECOM: positions count from the region's top
	charsets [4]byte // the designators of G0 to G3; zero for ASCII
	shift    int     // which of them is in use
}

// screen is the main or the alternate screen.
type screen struct {
	rows        []*row
	top, bottom int // the scrolling region, inclusive
	saved       cursor
	kitty       []int // the stack of saved kitty keyboard flags
	kittyFlags  int
}

func newScreen(rows int) screen {
	s := screen{rows: make([]*row, rows), bottom: rows - 1}
	for i := range s.rows {
		s.rows[i] = new(row)
	}
	return s
}

func (r *row) at(x int) cell {
	if x < len(r.cells) {
		return r.cells[x]
	}
	return cell{}
}

// extend makes the row at least n cells long.
func (r *row) extend(n int) {
	if more := n - len(r.cells); more > 0 {
		r.cells = append(r.cells, make([]cell, more)...)
	}
}

// split replaces a wide character that straddles the left edge of column x with spaces in the given style.
func (r *row) split(x int, style uint32) {
	if x < len(r.cells) && r.cells[x].content == tail {
		r.cells[x-1], r.cells[x] = cell{' ', style}, cell{' ', style}
	}
}

// span returns the cells from column x up to end, for the caller to overwrite in a style.
func (r *row) span(x, end, cols int, style uint32) []cell {
	if x != len(r.cells) || end > cap(r.cells) {
		r.prepare(x, end, cols, style)
	}
	if end > len(r.cells) {
		r.cells = r.cells[:end]
	}
	return r.cells[x:end]
}

func (r *row) prepare(x, end, cols int, style uint32) {
	if cap(r.cells) < end {
		r.cells = append(make([]cell, 0, cols), r.cells...)
	}
	r.extend(x)
	r.split(x, style)
	r.split(end, style)
}

// erase blanks the cells from column x up to end.
func (r *row) erase(x, end, cols int, blank cell) {
	if x >= end {
		return
	}
	if blank == (cell{}) && end >= len(r.cells) {
		r.split(x, blank.style)
		r.cells = r.cells[:min(x, len(r.cells))]
		return
	}
	cells := r.span(x, end, cols, blank.style)
	for i := range cells {
		cells[i] = blank
	}
}

func (r *row) clear(cols int, blank cell) {
	r.cells, r.joined = r.cells[:0], false
	if blank != (cell{}) {
		r.erase(0, cols, cols, blank)
	}
}

// insert opens n blank cells at column x; those pushed past the margin are lost.
func (r *row) insert(x, n, cols int, blank cell) {
	n = min(n, cols-x)
	r.split(x, blank.style)
	r.erase(cols-n, cols, cols, cell{})
	if used := len(r.cells); x < used {
		r.extend(used + n)
		copy(r.cells[x+n:], r.cells[x:used])
	}
	r.erase(x, x+n, cols, blank)
}

// remove deletes n cells at column x and adds blank cells at the right margin.
func (r *row) remove(x, n, cols int, blank cell) {
	n = min(n, cols-x)
	r.split(x, blank.style)
	r.split(x+n, blank.style)
	if used := len(r.cells); x < used {
		r.cells = append(r.cells[:x], r.cells[min(x+n, used):]...)
	}
	r.erase(cols-n, cols, cols, blank)
}

// scrollUp scrolls the region by n. Rows that leave the top of the main screen go into the history.
func (t *Terminal) scrollUp(n int) {
	s := t.screen
	if s.top > 0 || s != &t.main {
		t.deleteRows(s.top, n)
		return
	}
	for range min(n, s.bottom+1) {
		t.history.push(t.packRow(s, 0))
		t.rotateUp(0)
	}
}

// deleteRows removes n rows at top; blank ones come in at the region's bottom.
func (t *Terminal) deleteRows(top, n int) {
	for range min(n, t.screen.bottom+1-top) {
		t.rotateUp(top)
	}
	t.screen.unjoin(top)
}

func (t *Terminal) rotateUp(top int) {
	s := t.screen
	first := s.rows[top]
	copy(s.rows[top:s.bottom], s.rows[top+1:])
	s.rows[s.bottom] = first
	first.clear(t.cols, t.blank())
	s.unjoin(s.bottom + 1)
}

// insertRows opens n blank rows at top; those pushed past the region's bottom are lost.
func (t *Terminal) insertRows(top, n int) {
	s, blank := t.screen, t.blank()
	rows := s.rows[top : s.bottom+1]
	s.unjoin(top)
	for range min(n, len(rows)) {
		last := rows[len(rows)-1]
		copy(rows[1:], rows)
		rows[0] = last
		last.clear(t.cols, blank)
	}
	s.unjoin(s.bottom + 1)
}

// unjoin makes row y, if there is one, the start of a line.
func (s *screen) unjoin(y int) {
	if y < len(s.rows) {
		s.rows[y].joined = false
	}
}

// extendTabs returns the tab stops for a new width: new columns get one every eight.
func extendTabs(tabs []bool, cols int) []bool {
	for x := len(tabs); x < cols; x++ {
		tabs = append(tabs, x > 0 && x%8 == 0)
	}
	return tabs[:cols]
}
