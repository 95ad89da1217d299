# Neovim's global, for selene. lua-language-server checks what is in it.
globals:
  vim:
    any: true
