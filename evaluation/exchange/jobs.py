from annotation.exchange.intake import CHECK, IMPORT

__all__ = ["CHECK", "IMPORT"]
