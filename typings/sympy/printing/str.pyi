from sympy import Pow
from sympy.printing.printer import Printer

class StrPrinter(Printer):
    def _print_Pow(self, expr: Pow, rational: bool = False) -> str: ...
