import attrib
import shop

ITEMS = list(range(190, 200))
attrib.case("checkout")(lambda: lambda: shop.checkout(ITEMS))
attrib.serve()
