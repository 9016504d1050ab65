"""The storage side of crawling: the frontier, the stored responses, and the recipes read from them."""
