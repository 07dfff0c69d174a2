# Written by kguard setup. It has bash run _kguard_shims last at each prompt, and after each cd that mise handles.
# A child shell may inherit PROMPT_COMMAND. There the variable below is empty, and so runs nothing.
_kguard_last() {
  local commands=("${PROMPT_COMMAND[@]-}") changes=("${chpwd_functions[@]-}") place=PROMPT_COMMAND
  local last=$((${#commands[@]} - 1))
  _kguard_hook=_kguard_shims
  if ((last > 0)); then
    place="PROMPT_COMMAND[$last]"
  fi
  if [[ ${commands[last]} != *'${_kguard_hook-}' ]]; then
    printf -v "$place" '%s\n%s' "${commands[last]}" '${_kguard_hook-}' 2>/dev/null || :
  fi
  if [[ ${changes[${#changes[@]} - 1]} != _kguard_shims ]]; then
    chpwd_functions+=(_kguard_shims)
  fi
}
