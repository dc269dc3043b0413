# Written by tests/python/write_kind_stubs.py from the kind table. A test keeps it up to date.

import builtins
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias, final

from numpy.typing import ArrayLike, NDArray

from weft.ir._categories import Expr, ExprLike, Part, ScalarArithmetic, Stmt, StmtLike, Type

DType: TypeAlias = Literal[
    "bool",
    "i8",
    "i16",
    "i32",
    "i64",
    "u8",
    "u16",
    "u32",
    "u64",
    "f16",
    "bf16",
    "f32",
    "f64",
    "index",
]
UnaryOp: TypeAlias = Literal[
    "not",
    "neg",
    "abs",
    "floor",
    "ceil",
    "round",
    "sqrt",
    "exp",
    "expm1",
    "log",
    "log1p",
    "sin",
    "cos",
    "tanh",
    "erf",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "asinh",
    "acosh",
    "atanh",
]
BinaryOp: TypeAlias = Literal[
    "add",
    "sub",
    "mul",
    "div",
    "mod",
    "floordiv",
    "floormod",
    "ceildiv",
    "min",
    "max",
    "pow",
    "bit_and",
    "bit_or",
    "bit_xor",
    "shift_left",
    "shift_right",
]
CompareOp: TypeAlias = Literal["==", "!=", "<", "<=", ">", ">="]
LogicalOp: TypeAlias = Literal["&&", "||"]
ForKind: TypeAlias = Literal[
    "serial",
    "unrolled",
    "parallel",
    "vectorized",
    "group_x",
    "group_y",
    "group_z",
    "item_x",
    "item_y",
    "item_z",
]
Opaque: TypeAlias = Literal["object", "string", "type", "handle", "label"]
VarKind: TypeAlias = Literal["plain", "mut", "dataflow"]
Level: TypeAlias = Literal["func", "kernel"]
Purity: TypeAlias = Literal["pure", "impure"]

@final
class ScalarType(Type):
    __match_args__ = ("dtype", "lanes")
    def __new__(cls, dtype: DType, lanes: int = 1) -> ScalarType: ...
    @property
    def dtype(self) -> DType: ...
    @property
    def lanes(self) -> int: ...

@final
class TensorType(Type):
    __match_args__ = ("dtype", "dims", "shape", "has_rank")
    def __new__(
        cls,
        dtype: DType | None,
        dims: Iterable[ExprLike | None],
        shape: Var | None = None,
        has_rank: bool = True,
    ) -> TensorType: ...
    @property
    def dtype(self) -> DType | None: ...
    @property
    def dims(self) -> builtins.tuple[Expr | None, ...]: ...
    @property
    def shape(self) -> Var | None: ...
    @property
    def has_rank(self) -> bool: ...

@final
class ShapeType(Type):
    __match_args__ = ("dims", "has_rank")
    def __new__(cls, dims: Iterable[ExprLike | None], has_rank: bool = True) -> ShapeType: ...
    @property
    def dims(self) -> builtins.tuple[Expr | None, ...]: ...
    @property
    def has_rank(self) -> bool: ...

@final
class TupleType(Type):
    __match_args__ = ("items",)
    def __new__(cls, items: Iterable[Type]) -> TupleType: ...
    @property
    def items(self) -> builtins.tuple[Type, ...]: ...

@final
class FunctionType(Type):
    __match_args__ = ("level", "symbols", "params", "result", "purity")
    def __new__(
        cls,
        level: Level,
        symbols: Definitions,
        params: Iterable[Var],
        result: Type,
        purity: Purity = "pure",
    ) -> FunctionType: ...
    @property
    def level(self) -> Level: ...
    @property
    def symbols(self) -> Definitions: ...
    @property
    def params(self) -> builtins.tuple[Var, ...]: ...
    @property
    def result(self) -> Type: ...
    @property
    def purity(self) -> Purity: ...

@final
class OpaqueType(Type):
    __match_args__ = ("which",)
    def __new__(cls, which: Opaque) -> OpaqueType: ...
    @property
    def which(self) -> Opaque: ...

@final
class Var(Expr):
    __match_args__ = ("name", "type", "var_kind")
    def __new__(cls, name: str, type: Type, var_kind: VarKind = "plain") -> Var: ...
    @property
    def name(self) -> str: ...
    @property
    def type(self) -> Type: ...
    @property
    def var_kind(self) -> VarKind: ...

@final
class IntConst(Expr):
    __match_args__ = ("dtype", "value")
    def __new__(cls, dtype: DType, value: int) -> IntConst: ...
    @property
    def dtype(self) -> DType: ...
    @property
    def value(self) -> int: ...

@final
class FloatConst(Expr):
    __match_args__ = ("dtype", "value")
    def __new__(cls, dtype: DType, value: float) -> FloatConst: ...
    @property
    def dtype(self) -> DType: ...
    @property
    def value(self) -> float: ...

@final
class String(Expr):
    __match_args__ = ("value",)
    def __new__(cls, value: str) -> String: ...
    @property
    def value(self) -> str: ...

@final
class Unary(ScalarArithmetic):
    __match_args__ = ("op", "value")
    def __new__(cls, op: UnaryOp, value: ExprLike) -> Unary: ...
    @property
    def op(self) -> UnaryOp: ...
    @property
    def value(self) -> Expr: ...

@final
class Binary(ScalarArithmetic):
    __match_args__ = ("op", "lhs", "rhs")
    def __new__(cls, op: BinaryOp, lhs: ExprLike, rhs: ExprLike) -> Binary: ...
    @property
    def op(self) -> BinaryOp: ...
    @property
    def lhs(self) -> Expr: ...
    @property
    def rhs(self) -> Expr: ...

@final
class Compare(ScalarArithmetic):
    __match_args__ = ("op", "lhs", "rhs")
    def __new__(cls, op: CompareOp, lhs: ExprLike, rhs: ExprLike) -> Compare: ...
    @property
    def op(self) -> CompareOp: ...
    @property
    def lhs(self) -> Expr: ...
    @property
    def rhs(self) -> Expr: ...

@final
class Logical(ScalarArithmetic):
    __match_args__ = ("op", "lhs", "rhs")
    def __new__(cls, op: LogicalOp, lhs: ExprLike, rhs: ExprLike) -> Logical: ...
    @property
    def op(self) -> LogicalOp: ...
    @property
    def lhs(self) -> Expr: ...
    @property
    def rhs(self) -> Expr: ...

@final
class Cast(ScalarArithmetic):
    __match_args__ = ("dtype", "value")
    def __new__(cls, dtype: DType, value: ExprLike) -> Cast: ...
    @property
    def dtype(self) -> DType: ...
    @property
    def value(self) -> Expr: ...

@final
class Select(ScalarArithmetic):
    __match_args__ = ("condition", "if_true", "if_false")
    def __new__(cls, condition: ExprLike, if_true: ExprLike, if_false: ExprLike) -> Select: ...
    @property
    def condition(self) -> Expr: ...
    @property
    def if_true(self) -> Expr: ...
    @property
    def if_false(self) -> Expr: ...

@final
class Conditional(Expr):
    __match_args__ = ("condition", "if_true", "if_false")
    def __new__(cls, condition: ExprLike, if_true: ExprLike, if_false: ExprLike) -> Conditional: ...
    @property
    def condition(self) -> Expr: ...
    @property
    def if_true(self) -> Expr: ...
    @property
    def if_false(self) -> Expr: ...

@final
class Block(Expr):
    __match_args__ = ("body", "result")
    def __new__(cls, body: StmtLike, result: ExprLike) -> Block: ...
    @property
    def body(self) -> Stmt: ...
    @property
    def result(self) -> Expr: ...

@final
class Load(Expr):
    __match_args__ = ("buffer", "indices", "predicate")
    def __new__(
        cls, buffer: ExprLike, indices: Iterable[ExprLike], predicate: ExprLike | None = None
    ) -> Load: ...
    @property
    def buffer(self) -> Expr: ...
    @property
    def indices(self) -> builtins.tuple[Expr, ...]: ...
    @property
    def predicate(self) -> Expr | None: ...

@final
class Checked(Expr):
    __match_args__ = ("index", "extent", "predicate")
    def __new__(
        cls, index: ExprLike, extent: ExprLike, predicate: ExprLike | None = None
    ) -> Checked: ...
    @property
    def index(self) -> Expr: ...
    @property
    def extent(self) -> Expr: ...
    @property
    def predicate(self) -> Expr | None: ...

@final
class Ramp(Expr):
    __match_args__ = ("base", "stride", "lanes")
    def __new__(cls, base: ExprLike, stride: ExprLike, lanes: int) -> Ramp: ...
    @property
    def base(self) -> Expr: ...
    @property
    def stride(self) -> Expr: ...
    @property
    def lanes(self) -> int: ...

@final
class Broadcast(Expr):
    __match_args__ = ("value", "lanes")
    def __new__(cls, value: ExprLike, lanes: int) -> Broadcast: ...
    @property
    def value(self) -> Expr: ...
    @property
    def lanes(self) -> int: ...

@final
class Shuffle(Expr):
    __match_args__ = ("vectors", "picks")
    def __new__(cls, vectors: Iterable[ExprLike], picks: ExprLike) -> Shuffle: ...
    @property
    def vectors(self) -> builtins.tuple[Expr, ...]: ...
    @property
    def picks(self) -> Expr: ...

@final
class Reduce(Expr):
    __match_args__ = ("init", "combiner", "axes", "source", "condition")
    def __new__(
        cls,
        init: ExprLike,
        combiner: Combiner,
        axes: Iterable[Axis],
        source: ExprLike,
        condition: ExprLike | None = None,
    ) -> Reduce: ...
    @property
    def init(self) -> Expr: ...
    @property
    def combiner(self) -> Combiner: ...
    @property
    def axes(self) -> builtins.tuple[Axis, ...]: ...
    @property
    def source(self) -> Expr: ...
    @property
    def condition(self) -> Expr | None: ...

@final
class Constant(Expr):
    __match_args__ = ("tensor",)
    def __new__(cls, tensor: ArrayLike) -> Constant: ...
    @property
    def tensor(self) -> NDArray[Any]: ...

@final
class Tuple(Expr):
    __match_args__ = ("items",)
    def __new__(cls, items: Iterable[ExprLike]) -> Tuple: ...
    @property
    def items(self) -> builtins.tuple[Expr, ...]: ...

@final
class TupleItem(Expr):
    __match_args__ = ("tuple", "index")
    def __new__(cls, tuple: ExprLike, index: int) -> TupleItem: ...
    @property
    def tuple(self) -> Expr: ...
    @property
    def index(self) -> int: ...

@final
class Shape(Expr):
    __match_args__ = ("dims",)
    def __new__(cls, dims: Iterable[ExprLike]) -> Shape: ...
    @property
    def dims(self) -> builtins.tuple[Expr, ...]: ...

@final
class TypeValue(Expr):
    __match_args__ = ("value",)
    def __new__(cls, value: Type) -> TypeValue: ...
    @property
    def value(self) -> Type: ...

@final
class Global(Expr):
    __match_args__ = ("name", "signature")
    def __new__(cls, name: str, signature: FunctionType) -> Global: ...
    @property
    def name(self) -> str: ...
    @property
    def signature(self) -> FunctionType: ...

@final
class Extern(Expr):
    __match_args__ = ("name", "signature")
    def __new__(cls, name: str, signature: FunctionType) -> Extern: ...
    @property
    def name(self) -> str: ...
    @property
    def signature(self) -> FunctionType: ...

@final
class Op(Expr):
    __match_args__ = ("name",)
    def __new__(cls, name: str) -> Op: ...
    @property
    def name(self) -> str: ...

@final
class Call(Expr):
    __match_args__ = ("type", "callee", "args", "attributes")
    def __new__(
        cls,
        type: Type,
        callee: ExprLike,
        args: Iterable[ExprLike],
        attributes: Attributes | None = None,
    ) -> Call: ...
    @property
    def type(self) -> Type: ...
    @property
    def callee(self) -> Expr: ...
    @property
    def args(self) -> builtins.tuple[Expr, ...]: ...
    @property
    def attributes(self) -> Attributes | None: ...

@final
class Function(Expr):
    __match_args__ = (
        "level",
        "symbols",
        "params",
        "result",
        "body",
        "attributes",
        "self",
        "purity",
    )
    def __new__(
        cls,
        level: Level,
        symbols: Definitions,
        params: Iterable[Var],
        result: Type,
        body: StmtLike,
        attributes: Attributes | None = None,
        self: Var | None = None,
        purity: Purity = "pure",
    ) -> Function: ...
    @property
    def level(self) -> Level: ...
    @property
    def symbols(self) -> Definitions: ...
    @property
    def params(self) -> builtins.tuple[Var, ...]: ...
    @property
    def result(self) -> Type: ...
    @property
    def body(self) -> Stmt: ...
    @property
    def attributes(self) -> Attributes | None: ...
    @property
    def self(self) -> Var | None: ...
    @property
    def purity(self) -> Purity: ...

@final
class Seq(Stmt):
    __match_args__ = ("stmts",)
    def __new__(cls, stmts: Iterable[StmtLike]) -> Seq: ...
    @property
    def stmts(self) -> builtins.tuple[Stmt, ...]: ...

@final
class Scope(Stmt):
    __match_args__ = ("body",)
    def __new__(cls, body: StmtLike) -> Scope: ...
    @property
    def body(self) -> Stmt: ...

@final
class Let(Stmt):
    __match_args__ = ("var", "value")
    def __new__(cls, var: Var, value: ExprLike) -> Let: ...
    @property
    def var(self) -> Var: ...
    @property
    def value(self) -> Expr: ...

@final
class MatchCast(Stmt):
    __match_args__ = ("var", "value", "symbols")
    def __new__(cls, var: Var, value: ExprLike, symbols: Iterable[Var]) -> MatchCast: ...
    @property
    def var(self) -> Var: ...
    @property
    def value(self) -> Expr: ...
    @property
    def symbols(self) -> builtins.tuple[Var, ...]: ...

@final
class Dataflow(Stmt):
    __match_args__ = ("body",)
    def __new__(cls, body: StmtLike) -> Dataflow: ...
    @property
    def body(self) -> Stmt: ...

@final
class Evaluate(Stmt):
    __match_args__ = ("value",)
    def __new__(cls, value: ExprLike) -> Evaluate: ...
    @property
    def value(self) -> Expr: ...

@final
class Assert(Stmt):
    __match_args__ = ("condition", "message")
    def __new__(cls, condition: ExprLike, message: String | str) -> Assert: ...
    @property
    def condition(self) -> Expr: ...
    @property
    def message(self) -> String: ...

@final
class Return(Stmt):
    __match_args__ = ("value",)
    def __new__(cls, value: ExprLike | None = None) -> Return: ...
    @property
    def value(self) -> Expr | None: ...

@final
class If(Stmt):
    __match_args__ = ("condition", "then_body", "else_body")
    def __new__(cls, condition: ExprLike, then_body: StmtLike, else_body: StmtLike) -> If: ...
    @property
    def condition(self) -> Expr: ...
    @property
    def then_body(self) -> Stmt: ...
    @property
    def else_body(self) -> Stmt: ...

@final
class For(Stmt):
    __match_args__ = ("var", "begin", "end", "step", "body", "for_kind")
    def __new__(
        cls,
        var: Var,
        begin: ExprLike,
        end: ExprLike,
        step: ExprLike,
        body: StmtLike,
        for_kind: ForKind = "serial",
    ) -> For: ...
    @property
    def var(self) -> Var: ...
    @property
    def begin(self) -> Expr: ...
    @property
    def end(self) -> Expr: ...
    @property
    def step(self) -> Expr: ...
    @property
    def body(self) -> Stmt: ...
    @property
    def for_kind(self) -> ForKind: ...

@final
class While(Stmt):
    __match_args__ = ("condition", "body", "init", "var", "next")
    def __new__(
        cls,
        condition: ExprLike,
        body: StmtLike,
        init: ExprLike | None = None,
        var: Var | None = None,
        next: ExprLike | None = None,
    ) -> While: ...
    @property
    def condition(self) -> Expr: ...
    @property
    def body(self) -> Stmt: ...
    @property
    def init(self) -> Expr | None: ...
    @property
    def var(self) -> Var | None: ...
    @property
    def next(self) -> Expr | None: ...

@final
class Annotate(Stmt):
    __match_args__ = ("attributes", "body")
    def __new__(cls, attributes: Attributes, body: StmtLike) -> Annotate: ...
    @property
    def attributes(self) -> Attributes: ...
    @property
    def body(self) -> Stmt: ...

@final
class Alloc(Stmt):
    __match_args__ = ("buffer", "condition", "allocator")
    def __new__(
        cls, buffer: Var, condition: ExprLike | None = None, allocator: String | str | None = None
    ) -> Alloc: ...
    @property
    def buffer(self) -> Var: ...
    @property
    def condition(self) -> Expr | None: ...
    @property
    def allocator(self) -> String | None: ...

@final
class Realize(Stmt):
    __match_args__ = ("buffer", "origins")
    def __new__(cls, buffer: Var, origins: Iterable[ExprLike]) -> Realize: ...
    @property
    def buffer(self) -> Var: ...
    @property
    def origins(self) -> builtins.tuple[Expr, ...]: ...

@final
class View(Stmt):
    __match_args__ = ("buffer", "source", "offset")
    def __new__(cls, buffer: Var, source: Var, offset: ExprLike) -> View: ...
    @property
    def buffer(self) -> Var: ...
    @property
    def source(self) -> Var: ...
    @property
    def offset(self) -> Expr: ...

@final
class Free(Stmt):
    __match_args__ = ("buffer",)
    def __new__(cls, buffer: Var) -> Free: ...
    @property
    def buffer(self) -> Var: ...

@final
class Store(Stmt):
    __match_args__ = ("buffer", "indices", "value", "predicate")
    def __new__(
        cls,
        buffer: Var,
        indices: Iterable[ExprLike],
        value: ExprLike,
        predicate: ExprLike | None = None,
    ) -> Store: ...
    @property
    def buffer(self) -> Var: ...
    @property
    def indices(self) -> builtins.tuple[Expr, ...]: ...
    @property
    def value(self) -> Expr: ...
    @property
    def predicate(self) -> Expr | None: ...

@final
class Prefetch(Stmt):
    __match_args__ = ("buffer", "indices")
    def __new__(cls, buffer: Var, indices: Iterable[ExprLike]) -> Prefetch: ...
    @property
    def buffer(self) -> Var: ...
    @property
    def indices(self) -> builtins.tuple[Expr, ...]: ...

@final
class Cfg(Stmt):
    __match_args__ = ("labels", "blocks")
    def __new__(cls, labels: Definitions, blocks: Iterable[BasicBlock]) -> Cfg: ...
    @property
    def labels(self) -> Definitions: ...
    @property
    def blocks(self) -> builtins.tuple[BasicBlock, ...]: ...

@final
class Jump(Stmt):
    __match_args__ = ("label", "args")
    def __new__(cls, label: Var, args: Iterable[ExprLike]) -> Jump: ...
    @property
    def label(self) -> Var: ...
    @property
    def args(self) -> builtins.tuple[Expr, ...]: ...

@final
class Branch(Stmt):
    __match_args__ = ("condition", "if_true", "if_false")
    def __new__(cls, condition: ExprLike, if_true: Jump, if_false: Jump) -> Branch: ...
    @property
    def condition(self) -> Expr: ...
    @property
    def if_true(self) -> Jump: ...
    @property
    def if_false(self) -> Jump: ...

@final
class Definitions(Part):
    __match_args__ = ("vars",)
    def __new__(cls, vars: Iterable[Var]) -> Definitions: ...
    @property
    def vars(self) -> builtins.tuple[Var, ...]: ...

@final
class Attribute(Part):
    __match_args__ = ("key", "value")
    def __new__(cls, key: String | str, value: ExprLike) -> Attribute: ...
    @property
    def key(self) -> String: ...
    @property
    def value(self) -> Expr: ...

@final
class Attributes(Part):
    __match_args__ = ("entries",)
    def __new__(cls, entries: Iterable[Attribute]) -> Attributes: ...
    @property
    def entries(self) -> builtins.tuple[Attribute, ...]: ...

@final
class Axis(Part):
    __match_args__ = ("var", "begin", "end")
    def __new__(cls, var: Var, begin: ExprLike, end: ExprLike) -> Axis: ...
    @property
    def var(self) -> Var: ...
    @property
    def begin(self) -> Expr: ...
    @property
    def end(self) -> Expr: ...

@final
class Combiner(Part):
    __match_args__ = ("params", "result")
    def __new__(cls, params: Iterable[Var], result: ExprLike) -> Combiner: ...
    @property
    def params(self) -> builtins.tuple[Var, ...]: ...
    @property
    def result(self) -> Expr: ...

@final
class BasicBlock(Part):
    __match_args__ = ("label", "params", "body")
    def __new__(cls, label: Var, params: Iterable[Var], body: StmtLike) -> BasicBlock: ...
    @property
    def label(self) -> Var: ...
    @property
    def params(self) -> builtins.tuple[Var, ...]: ...
    @property
    def body(self) -> Stmt: ...
