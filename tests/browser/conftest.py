from support.browsers import axe, browser, page

__all__ = ["axe", "browser", "page"]
