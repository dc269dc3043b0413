"""The element types that Weft has, by ONNX's numbers and names."""

from typing import NamedTuple


class ElementType(NamedTuple):
    number: int
    onnx_name: str
    numpy_name: str
    weft_name: str

    @property
    def tensor_name(self) -> str:
        return f"tensor({self.onnx_name})"


ELEMENT_TYPES = (
    ElementType(1, "float", "float32", "f32"),
    ElementType(2, "uint8", "uint8", "u8"),
    ElementType(3, "int8", "int8", "i8"),
    ElementType(4, "uint16", "uint16", "u16"),
    ElementType(5, "int16", "int16", "i16"),
    ElementType(6, "int32", "int32", "i32"),
    ElementType(7, "int64", "int64", "i64"),
    ElementType(9, "bool", "bool", "bool"),
    ElementType(10, "float16", "float16", "f16"),
    ElementType(11, "double", "float64", "f64"),
    ElementType(12, "uint32", "uint32", "u32"),
    ElementType(13, "uint64", "uint64", "u64"),
    ElementType(16, "bfloat16", "bfloat16", "bf16"),
)
BY_NUMBER = {each.number: each for each in ELEMENT_TYPES}
BY_NUMPY_NAME = {each.numpy_name: each for each in ELEMENT_TYPES}
BY_WEFT_NAME = {each.weft_name: each for each in ELEMENT_TYPES} | {"index": BY_NUMBER[7]}
