"""What Weft's own passes know of a program: facts, uses and definitions, and dependences.

Each answer errs on the safe side: towards no proof, wider bounds, and more dependences.
"""

from weft.analysis._dependences import Dependence, dependences
from weft.analysis._facts import Bounds, bounds, prove, simplify
from weft.analysis._use_def import UseDef

__all__ = ["Bounds", "Dependence", "UseDef", "bounds", "dependences", "prove", "simplify"]
