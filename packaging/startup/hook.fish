# Written by kguard setup. It keeps kguard's shims before any other terraform or tofu on PATH.
function _kguard_shims --on-variable PATH --on-event fish_prompt
    set -l shims @SHIMS@
    set -l moves (contains -- $shims $PATH; or echo yes)
    for name in terraform tofu
        if not test -e $shims/$name; and test -d $shims; and command -q $name
            command @KGUARD@ shims >/dev/null
        end
        if test -e $shims/$name; and test (command -s $name; or echo) != $shims/$name
            set moves yes
        end
    end
    if set -q moves[1]
        set -l rest $PATH
        while set -l i (contains -i -- $shims $rest)
            set -e rest[$i]
        end
        set -gx PATH $shims $rest
    end
end
_kguard_shims
