/* Nothing else is visible, so another library's copy of a symbol cannot replace Weft's. */
{
  global: PyInit__native;
  local: *;
};
