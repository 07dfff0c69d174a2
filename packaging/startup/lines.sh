_kguard_shims() {
  set -- "$?" @SHIMS@
  for _kguard in terraform tofu; do
    if [ -d "$2" ] && [ ! -e "$2/$_kguard" ] && command -v "$_kguard" >/dev/null; then @KGUARD@ shims >/dev/null 2>&1 || :; fi
  done
  _kguard=:$PATH:
  case $_kguard in *:"$2":*) _kguard=${_kguard%%:"$2":*}:${_kguard#*:"$2":} ;; esac
  export PATH="$2${_kguard%:}"
  unset _kguard
  if [ -n "${BASH_VERSION-}" ]; then
    eval 'set -- "$1" "${PROMPT_COMMAND[@]-}"
      [[ ${!#} == *_kguard_shims ]] || printf -v "PROMPT_COMMAND$([ $# = 2 ] || echo "[$(($# - 2))]")" "%s\n_kguard_shims" "${!#}"
      set -- "$1" "${chpwd_functions[@]-}"
      [ "${!#}" = _kguard_shims ] || chpwd_functions+=(_kguard_shims)'
  elif [ -n "${ZSH_VERSION-}" ]; then
    eval 'precmd_functions=(${precmd_functions:#_kguard_shims} _kguard_shims) chpwd_functions=(${chpwd_functions:#_kguard_shims} _kguard_shims)'
  fi
  return "$1"
}
_kguard_shims || :
