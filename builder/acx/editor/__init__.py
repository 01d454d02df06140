"""What Studio does to a draft, and what it shows of one. As pure as the core: it runs in the browser.

A draft is its JSON text. Each edit reads the text, changes the document and writes it again, so
members that no form knows are kept. The page calls `acx.editor.bridge`.
"""
