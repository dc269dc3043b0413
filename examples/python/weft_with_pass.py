"""The `weft` command with one more pass: try `opt FILE --passes promote --validate`."""

import weft
from weft import ir, passes


def promote_loop(loop: ir.For) -> ir.Stmt:
    match loop.end - loop.begin, loop.step:
        case ir.IntConst(value=1), ir.IntConst(value=step) if step > 0:
            return ir.Scope([ir.Let(loop.var, loop.begin), loop.body])
    return loop


@passes.register("promote")
def promote(module: ir.Module, context: passes.Context) -> ir.Module:
    """Replace loops that run once by their bodies"""
    return ir.rewrite(module, ir.For, promote_loop)


if __name__ == "__main__":
    weft.main()
