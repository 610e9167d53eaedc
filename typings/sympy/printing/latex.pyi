from sympy import MatMul
from sympy.printing.printer import Printer

class LatexPrinter(Printer):
    def _print_MatMul(self, expr: MatMul) -> str: ...
