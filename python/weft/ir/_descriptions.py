"""The docstrings and signatures of the kinds. The kind table gives all but the first sentences."""

import ast
import inspect
from typing import NamedTuple

from weft import _native

SUMMARIES = {
    "DType": "The type of a scalar, or of a tensor's elements.",
    "UnaryOp": "The operator of a `Unary`.",
    "BinaryOp": "The operator of a `Binary`.",
    "CompareOp": "The operator of a `Compare`.",
    "LogicalOp": "The operator of a `Logical`.",
    "ForKind": "How a `For` runs. Each kind has the meaning of a serial loop.",
    "Opaque": "Which type an `OpaqueType` is.",
    "VarKind": "Whether a variable is a buffer that may be stored to, or local to a `Dataflow`.",
    "Level": "A `func` is at the graph level, and a `kernel` at the loop or CFG level.",
    "Purity": "An impure function has effects beyond its results and its `mut` buffers.",
    "ScalarType": "A scalar such as `f32`, or a vector such as `f32x8`.",
    "TensorType": "A tensor, or in a kernel a row-major buffer. A dimension of None is unknown.",
    "ShapeType": "The type of a list of `index` values: `shape[n, ?]`, or `shape[..]`.",
    "TupleType": "The type of a tuple. The empty one is the result of a function that gives none.",
    "FunctionType": "A signature. A call binds its `symbols` from the shapes of the arguments.",
    "OpaqueType": "Any graph value, a string, a type, a pointer, or the label of a block.",
    "Var": "A variable. It is its node, and its name is only a hint.",
    "IntConst": "An integer or a bool.",
    "FloatConst": "A float, rounded to its dtype.",
    "String": "A text, for an attribute, a message or an external function.",
    "Unary": "An operator on each lane of one operand, such as `-x` or `exp(x)`.",
    "Binary": "An operator on two operands of one type, such as `a + b` or `min(a, b)`.",
    "Compare": "A comparison of two operands of one type, which gives a bool for each lane.",
    "Logical": "`a && b` or `a || b`. On scalars, `rhs` is evaluated only if it is needed.",
    "Cast": "Converts each lane to another dtype.",
    "Select": "`select(condition, a, b)`, which evaluates both arms.",
    "Conditional": "`if` as an expression, which evaluates only the arm that it picks.",
    "Block": "Statements, and then a value.",
    "Load": "Reads an element, `a[i, j]`, or with vectors as subscripts a vector of them.",
    "Checked": "`index`, or an error at run time if it is outside `0..extent`.",
    "Ramp": "The vector of integers `base`, `base + stride`, and so on.",
    "Broadcast": "A vector with the same value in each lane.",
    "Shuffle": "Picks lanes from the `vectors`, laid end to end. `picks` is a `Shape`.",
    "Reduce": "Folds `source` into `init` at each point of the axes where `condition` holds.",
    "Constant": "A tensor that never changes. It holds a read-only copy of the array.",
    "Tuple": "Several values as one.",
    "TupleItem": "One item of a tuple.",
    "Shape": "A list of `index` values: a shape, or an attribute such as strides.",
    "TypeValue": "A type as a value, such as the dtype that `cast` converts to.",
    "Global": "A function of the module, by name. `Module.reference` makes one.",
    "Extern": "A C function that the host registers under this name.",
    "Op": "A tensor op, by name. It can only be called.",
    "Call": "Calls an op or a function. `call` builds one and infers its type.",
    "Function": "A `func` or a `kernel`. `function` builds one and finds its symbols.",
    "Seq": "Statements in order. It is no scope, and a sequence of one is that statement.",
    "Scope": "Braces: what `body` defines and allocates ends with it.",
    "Let": "Binds a variable, to the end of the enclosing scope.",
    "MatchCast": "Checks at run time that `value` has the type of `var`, and binds the `symbols`.",
    "Dataflow": "Pure bindings with no control flow. Its dataflow variables end with it.",
    "Evaluate": "Evaluates an expression for its effects.",
    "Assert": "Fails with the message unless the condition holds.",
    "Return": "Leaves the function, with its result if it has one.",
    "If": "Runs one of two statements.",
    "For": "A counted loop over `begin..end`. The step must be positive.",
    "While": "`while condition`, or with all of `var`, `init` and `next`, C's general `for`.",
    "Annotate": "Attributes on a region, which change nothing in its meaning.",
    "Alloc": "Defines an unwritten, mutable buffer. If `condition` is false it has no elements.",
    "Realize": "An `Alloc` whose subscripts start at `origins`: a window on a larger tensor.",
    "View": "Defines `buffer` as the elements of `source` from the row-major `offset` on.",
    "Free": "Ends the life of a buffer before its scope ends.",
    "Store": "Writes an element, `a[i, j] = value`, or a vector of them.",
    "Prefetch": "A hint that an element will be read soon. It may be out of range.",
    "Cfg": "A graph of basic blocks, which is entered at the first.",
    "Jump": "Goes to a basic block, with arguments for its parameters.",
    "Branch": "Takes one of two jumps.",
    "Definitions": "The shape symbols of a function, or the labels of a `Cfg`.",
    "Attribute": "One named value of `Attributes`.",
    "Attributes": "A mapping from names to Python's own values. `entries` has them as nodes.",
    "Axis": "One variable of a reduction, over `begin..end`.",
    "Combiner": "How a reduction folds: `params` are the running values, and then the new ones.",
    "BasicBlock": "Statements with a label and parameters. The last may be a jump or a branch.",
}

# What a constructor takes for a child or a field of each class.
_ACCEPTED = {
    "Expr": "ExprLike",
    "NDArray[Any]": "ArrayLike",
    "Stmt": "StmtLike",
    "String": "String | str",
}


class Member(NamedTuple):
    """An attribute of a kind. The last three are in Python's notation."""

    name: str
    held: str
    taken: str
    default: str


class _Annotation(str):
    """Shows in a signature without quotes."""

    def __repr__(self) -> str:
        return str(self)


def members_of(kind: type) -> list[Member]:
    members = []
    for name, element, _, is_many, may_be_none, default in _native.describe_members(kind):
        optional = " | None" if may_be_none else ""
        held, taken = element + optional, _ACCEPTED.get(element, element) + optional
        if is_many:
            held, taken = f"tuple[{held}, ...]", f"Iterable[{taken}]"
        members.append(Member(name, held, taken, default))
    return members


def describe(kind: type) -> None:
    """Gives the class what `help` and `inspect.signature` read."""
    members = members_of(kind)
    lines = [f"- `{each.name}: {each.held}`. {vars(kind)[each.name].__doc__}" for each in members]
    kind.__doc__ = "\n".join([SUMMARIES[kind.__name__], "", *lines])
    kind.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(
                each.name,
                inspect.Parameter.POSITIONAL_OR_KEYWORD,
                annotation=_Annotation(each.taken),
                default=ast.literal_eval(each.default) if each.default else inspect.Parameter.empty,
            )
            for each in members
        ]
    )
