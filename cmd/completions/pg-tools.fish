# Completion for the tool that this file is named after.  The options are read
# from --help.

function __pg_tools_columns
    pg-status --help | sed -n '/^Columns:/,/^$/p' | grep -ow '[a-z]*'
end

function __pg_tools_jobs
    pg-status -H -o name -u (id -u) 2>/dev/null | string match -rv '^[-?]$'
end

set -l tool (string replace -r '.*/(.*)\.fish$' '$1' (status filename))
set -l help ($tool --help 2>/dev/null)
set -l valued

for line in $help
    set -l part (string replace -rf -- '^  (?:-(.),|   ) --([a-z-]+) (\S*) +(.*)' '$1\n$2\n$3\n$4' $line)
    or continue
    set -l spec -l $part[2] -d $part[4]
    test -n "$part[1]"; and set -a spec -s $part[1]
    test -n "$part[3]"; and set -a valued --$part[2] -$part[1]
    switch "$part[3]"
        case ''
        case FILE PATH
            set -a spec -rF
        case DIR
            set -a spec -xa '(__fish_complete_directories)'
        case PATTERN
            set -a spec -xa '(__fish_complete_proc)'
        case SIG
            set -a spec -xa '(command kill -l | string split " ")'
        case 'PID*' PGID SID
            set -a spec -xa '(__fish_complete_pids)'
        case 'USER*'
            set -a spec -xa '(__fish_complete_users)'
        case VAR
            set -a spec -xa '(set -nx)'
        case DIALECT
            set -a spec -xa 'nginx server-starter stdin'
        case MODE
            set -a spec -xa 'auto notify http: fd: exec: delay:'
        case COLUMNS
            set -a spec -xa '(__fish_complete_list , __pg_tools_columns)'
        case '*'
            set -a spec -x
    end
    complete -c $tool $spec
    # The words in lower case, as in PID|none, stand for themselves.
    for word in (string match -ra -- '\b[a-z][a-z-]*' $part[3])
        complete -c $tool $spec -a $word
    end
end

if string match -q '*COMMAND*' -- $help
    complete -c $tool -xa "(__fish_complete_subcommand -- $valued)"
else
    complete -c $tool -fa '(__pg_tools_jobs)'
end
