#compdef pg-adopt pg-destroy pg-handoff pg-shell-guard pg-status
# Completion for all of pg-tools.  The options are read from --help.

_pg_tools_jobs() {
	local -a names=(${(f)"$(pg-status -H -o name -u $EUID 2>/dev/null)"}) expl
	_wanted jobs expl job compadd -- ${names:#[-?]}
}

local help=$($words[1] --help 2>/dev/null) line value action summary
local -a specs literals match mbegin mend
local -a columns=(${=${${${help#*Columns:}%%Options:*}//,/ }})
local -A actions=(
	SIG _signals FILE _files PATH _files DIR _directories PID _pids PGID _pids SID _pids
	PATTERN '_process_names -a' USER _users VAR '_parameters -g "*export*"'
	DIALECT '(nginx server-starter stdin)' MODE '(auto notify http\: fd\: exec\: delay\:)'
)
[[ $service != pg-status ]] || actions[COLUMNS]="_sequence compadd - $columns"

for line in ${(f)help}; do
	[[ $line =~ '^  ((-.),|   ) (--[a-z-]+) ([^ ]*) +(.*)' ]] || continue
	action=${actions[${match[4]%%|*}]:- }
	# The words in lower case, as in PID|none, stand for themselves.
	literals=(${(M)${(s:|:)match[4]}:#[a-z]*})
	(( ! $#literals )) || action="{$action; compadd - $literals}"
	value=${match[4]:+:$match[4]:$action}
	summary="[${match[5]//:/\\:}]"
	specs+=("*$match[3]${value:+=}$summary$value")
	[[ -z $match[2] ]] || specs+=("*$match[2]${value:++}$summary$value")
done

if [[ $help == *COMMAND* ]]; then
	_arguments -s -S $specs '(-)1:command:_command_names -e' '(-)*::arguments:_normal'
else
	_arguments -s -S $specs '*:job:_pg_tools_jobs'
fi
