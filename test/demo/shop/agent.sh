# A scripted stand-in for a coding agent. It takes a prompt as its second argument and then a line at a time,
# and it reports and asks through Claude Code's hooks.

say() { printf '\033[32m●\033[0m %s\n' "$1"; }

# hook STATE EVENT [FIELDS] runs one hook, and prints its reply.
hook() {
	printf '{"session_id": "%s", "cwd": "%s", "hook_event_name": "%s"%s}' $$ "$PWD" "$2" "${3:+, $3}" | thole hook claude "$1"
}

# ask WHAT TOOL INPUT succeeds if the user agrees.
ask() {
	printf '\033[33m?\033[0m %s\n  \033[2mAnswer in the dashboard.\033[0m\n' "$1"
	hook needs-input PermissionRequest "\"tool_name\": \"$2\", \"tool_input\": $3" | grep -q '"allow"'
}

finish() {
	say "$1"
	hook 'done' Stop "\"last_assistant_message\": \"$1\"" >/dev/null
}

fix_total() {
	say 'Read cart.lua'
	say 'cart.total leaves out the quantity.'
	ask 'May I edit cart.lua?' Edit '{"file_path": "cart.lua", "old_string": "item.price", "new_string": "item.price * item.quantity"}' || return
	fixed=$(sed 's/item\.price$/item.price * item.quantity/' cart.lua)
	printf '%s\n' "$fixed" >cart.lua
	finish 'The total is fixed.'
}

add_search() {
	printf 'local search = {}\n\nfunction search.find(words)\n  return {}\nend\n\nreturn search\n' >search.lua
	say 'Wrote search.lua'
	count=0
	while sleep 1; do
		count=$((count + 1))
		printf '\r\033[36m◐\033[0m Indexed %d products' "$count"
	done
}

turn() {
	printf '\n\033[1m> %s\033[0m\n\n' "$1"
	hook working UserPromptSubmit >/dev/null
	case $1 in
	*total*) fix_total ;;
	*search*) add_search ;;
	*README*) printf '# Shop\n\nA cart and its tests.\n' >README.md && finish 'The README is written.' ;;
	*packages*) ask 'May I run npm update?' Bash '{"command": "npm update --save"}' && finish 'The packages are up to date.' ;;
	*orders*)
		ask 'Which database?' AskUserQuestion '{"questions": [{"question": "Which database?", "options": [{"label": "SQLite"}, {"label": "PostgreSQL"}]}]}' &&
			finish 'The orders are stored.'
		;;
	*) finish 'I only follow a script.' ;;
	esac || finish 'I have left it as it was.'
}

hook start SessionStart >/dev/null
say 'Ready.'
[ -z "$2" ] || turn "$2"
while next; do turn "$line"; done
