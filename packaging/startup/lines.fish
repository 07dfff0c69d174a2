function _kguard_shims --on-variable PATH --on-event fish_prompt
    set -l shims @SHIMS@
    for name in terraform tofu
        if test -d $shims; and not test -e $shims/$name; and command -q $name
            command @KGUARD@ shims >/dev/null 2>&1
        end
    end
    if test "$PATH[1]" != $shims
        set -l rest $PATH
        while set -l i (contains -i -- $shims $rest)
            set -e rest[$i]
        end
        set -gx PATH $shims $rest
    end
end
_kguard_shims
