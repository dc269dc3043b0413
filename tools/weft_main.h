// The `weft` command.

#ifndef WEFT_TOOLS_WEFT_MAIN_H_
#define WEFT_TOOLS_WEFT_MAIN_H_

namespace weft {

// Gives the exit status: 0 for success, 1 for a fault in the input or a failed
// check, and 2 for wrong usage.
int WeftMain(int argc, const char* const* argv);

}  // namespace weft

#endif  // WEFT_TOOLS_WEFT_MAIN_H_
