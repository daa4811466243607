#compdef pg-adopt pg-destroy pg-handoff pg-shell-guard pg-status
# Completion for all of pg-tools.  The options are read from --help.

_pg_tools_jobs() {
	local -a names=(${(f)"$(pg-status -H -o name -u $EUID 2>/dev/null)"}) expl
	_wanted jobs expl job compadd -- ${names:#[-?]}
}

local help=$($words[1] --help 2>/dev/null) line value summary
local -a specs match mbegin mend
local -a columns=(${=${${${help#*Columns:}%%Options:*}//,/ }})
local -A actions=(
	SIG _signals FILE _files PATH _files PID _pids PGID _pids SID _pids
	'PID|none' _pids 'USER|all' _users VAR '_parameters -g "*export*"'
	DIALECT '(nginx server-starter stdin)' MODE '(auto notify fd\: exec\: delay\:)'
)
[[ $service != pg-status ]] || actions[COLUMNS]="_sequence compadd - $columns"

for line in ${(f)help}; do
	[[ $line =~ '^  ((-.),|   ) (--[a-z-]+) ([^ ]*) +(.*)' ]] || continue
	value=${match[4]:+:$match[4]:${actions[$match[4]]:- }}
	summary="[${match[5]//:/\\:}]"
	specs+=("*$match[3]${value:+=}$summary$value")
	[[ -z $match[2] ]] || specs+=("*$match[2]${value:++}$summary$value")
done

if [[ $help == *COMMAND* ]]; then
	_arguments -s -S $specs '(-)1:command:_command_names -e' '(-)*::arguments:_normal'
else
	_arguments -s -S $specs '*:job:_pg_tools_jobs'
fi
