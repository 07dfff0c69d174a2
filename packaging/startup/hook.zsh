# Written by kguard setup. It keeps kguard's shims before any other terraform or tofu on PATH.
_kguard_shims() {
  emulate -L zsh
  setopt nowarncreateglobal nowarnnestedvar
  local shims=@SHIMS@ name
  for name in terraform tofu; do
    if [[ ! -e $shims/$name && -d $shims ]] && whence -p $name >/dev/null; then
      @KGUARD@ shims >/dev/null
    fi
  done
  local -i at=${path[(ie)$shims]}
  local -a before=(${^path[1,at-1]}/(terraform|tofu)(N-*))
  if (( at > $#path || $#before )); then
    path=($shims ${path:#$shims})
  fi
  # It has to run after a version manager's own hooks.
  precmd_functions=(${precmd_functions:#_kguard_shims} _kguard_shims)
  chpwd_functions=(${chpwd_functions:#_kguard_shims} _kguard_shims)
  return 0
}
_kguard_shims
