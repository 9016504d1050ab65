"""Stand-ins for Go Cooking and the Wayback Machine, with made-up recipes in their layouts."""

import gzip
import json
import re
from urllib.parse import parse_qs, parse_qsl, urlsplit

from tests.crawlers.sites import Reply, photo, redirect, sitemap

CAPTCHA = "<html><head><title>滑动验证</title></head><body></body></html>"
MEMENTO = {"Memento-Datetime": "Tue, 01 Jan 2019 00:00:00 GMT"}


def desktop_page(number, ingredients="ings"):
    markup = {
        "@type": "Recipe",
        "name": "短名",
        "recipeIngredient": [f"{number}克面粉", "盐"],
        "recipeCategory": "早餐",
    }
    return f"""<html><head><link rel="canonical" href="https://www.xiachufang.com/recipe/{number}/">
        <script type="application/ld+json">{json.dumps(markup)}</script></head><body>
        <img class="avatar" src="https://i2.chuimg.com/avatar.jpg">
        <ol class="breadcrumb"><li><a href="/">首页</a></li><li><a href="/category/1/">家常菜</a></li></ol>
        <h1 class="page-title"> 第{number}道菜 </h1><div class="recipe-show"><div class="cover">
        <img src="https://i2.chuimg.com/{number}_800w_600h.jpg?imageView2/2/w/660"></div></div>
        <div class="{ingredients}"><table>
        <tr class="delimiter"><td class="name">面团</td><td class="unit"></td></tr>
        <tr><td class="name"><a href="/category/2/">面粉</a></td><td class="unit">{number}克</td></tr>
        <tr><td class="name">盐</td><td class="unit"> </td></tr></table></div>
        <div class="steps"><p class="text">和<a href="/x">面</a></p><p class="text"></p></div></body></html>"""


def mobile_page(number):
    return f"""<html><head><link rel="canonical" href="https://m.xiachufang.com/recipe/{number}/"></head><body>
        <div class="recipe-cover"><img src="https://i2.chuimg.com/{number}_800w_600h.jpg?imageView2/1/w/640"></div>
        <h1 class="recipe-name">第{number}道菜</h1>
        <a class="ing-line"><div class="ing-name">面粉</div><div class="ing-amount">{number}克</div></a></body>"""


def go_cooking(site, numbers):
    site.routes["/robots.txt"] = "User-agent: *\nDisallow: /recipe/*/?\nSitemap: https://www.xiachufang.com/sitemap.xml"
    shards = ("https://www.xiachufang.com/sitemap/recipe_1.xml.gz", f"{site.url}/sitemap/recipe_list_1.xml.gz")
    site.routes["/sitemap.xml"] = sitemap(dict.fromkeys(shards), "sitemap")
    entries = {f"https://www.xiachufang.com/recipe/{number}/": "2025-01-01" for number in numbers}
    site.routes["/sitemap/recipe_1.xml.gz"] = gzip.compress(sitemap(entries).encode(), mtime=0)
    for number in numbers:
        add_dish(site, number)


def add_dish(site, number, page=desktop_page):
    site.routes[f"/recipe/{number}/"] = page(number)
    site.routes[f"/{number}_800w_600h.jpg"] = photo(number)


def escape(text):
    """JavaScript's escape()."""
    data = text.encode("utf-16-be")
    units = (int.from_bytes(data[index : index + 2]) for index in range(0, len(data), 2))
    plain = re.compile(r"[A-Za-z0-9@*_+./-]")
    return "".join(chr(u) if plain.match(chr(u)) else f"%{u:02X}" if u < 256 else f"%u{u:04X}" for u in units)


def yummly_recipe(number, steps=()):
    line = {"amount": 1.5, "unit": "cup", "pluralUnit": "cups", "ingredient": f"crème {number}", "remainder": "cold"}
    return {
        "id": f"Dish-{number}",
        "name": f"Dish {number}",
        "image": f"https://lh3.googleusercontent.com/photo{number}",
        "ingredientLines": {"imperial": [line, {"amount": None, "unit": "", "ingredient": "salt"}]},
        "prepSteps": [{"step": step} for step in steps],
    }


def yummly_page(number, related=()):
    cards = [{"recipeInfo": {"recipe": yummly_recipe(other)}} for other in related]
    state = {"recipe": {**yummly_recipe(number, ["Whip."]), "relatedRecipes": cards}, "video": {"cards": cards}}
    return f"<html><body><script>window.__INITIAL_STATE__ = '{escape(json.dumps(state))}';</script></body></html>"


class Archive:
    """Answers for a site as the Wayback Machine does, with two catalogue rows to a page."""

    def __init__(self, site):
        site.fallback = self.answer
        self.captures = {}
        self.broken_keys = set()

    def add(self, number, reply, timestamp="20190101000000", slug="Dish"):
        reply = reply if isinstance(reply, Reply) else Reply(reply, headers=MEMENTO)
        self.captures[f"http://www.yummly.com:80/recipe/{slug}-{number}", timestamp] = reply

    def answer(self, request):
        if request.path.startswith("/cdx/search/cdx?"):
            return self.catalogue(parse_qs(urlsplit(request.path).query).get("resumeKey", ["row+0="])[0])
        match = re.fullmatch(r"/web/(\d+)id_/(.+)", request.path)
        if match and (number := re.fullmatch(r"https://lh3.googleusercontent.com/photo(\d+)", match[2])):
            exact = match[1] == "20200202000000"
            return Reply(photo(number[1]), headers=MEMENTO) if exact else redirect(f"/web/20200202000000id_/{match[2]}")
        return self.captures.get((match[2], match[1]) if match else None, Reply(status=404))

    def catalogue(self, key):
        if key in self.broken_keys:
            return Reply(status=503)
        start = int(re.fullmatch(r"row\+(\d+)=", key)[1])
        rows = [["urlkey", "timestamp", "original", "mimetype", "statuscode", "digest", "length"]]
        for original, timestamp in sorted(self.captures)[start : start + 2]:
            rows += [[original.lower(), timestamp, original, "text/html", "200", "X", "1"]] * 2
        return json.dumps(rows + ([[], [f"row+{start + 2}="]] if start + 2 < len(self.captures) else []))


def warc_member(url, body, kind="response", http="Content-Type: text/html", **fields):
    """One gzipped record."""
    block = f"HTTP/1.1 200 OK\r\n{http}\r\n\r\n".encode() + (body.encode() if isinstance(body, str) else body)
    fields = {"Type": kind, "Target-URI": url, "Date": "2025-08-02T23:24:28Z", **fields}
    head = "".join(f"WARC-{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items())
    head += f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(block)}\r\n"
    return gzip.compress(f"WARC/1.1\r\n{head}\r\n".encode() + block + b"\r\n\r\n")


class CommonCrawl:
    """Its index and its archives on one host, which serves the photos too. `trouble` may answer in their place."""

    CRAWLS = ("CC-MAIN-2025-33", "CC-MAIN-2025-30")
    ROWS_A_PAGE = 20

    def __init__(self, site):
        self.rows, self.files, self.trouble = {crawl: [] for crawl in self.CRAWLS}, {}, lambda request: None
        crawls = [{"id": crawl, "cdx-api": f"https://index.commoncrawl.org/{crawl}-index"} for crawl in self.CRAWLS]
        site.routes, site.fallback, site.etags = {"/collinfo.json": json.dumps(crawls)}, self._answer, False

    def add(self, url, body, crawl=0, status="200", mime="text/html"):
        name = f"crawl-data/{self.CRAWLS[crawl]}/segments/1/warc/a.warc.gz"
        before, member = self.files.get(f"/{name}", b""), warc_member(url, body)
        self.files[f"/{name}"] = before + member
        place = {"filename": name, "offset": str(len(before)), "length": str(len(member))}
        row = {"url": url, "timestamp": f"20250{8 - crawl}02232428", "status": status, "mime": mime, **place}
        self.rows[self.CRAWLS[crawl]].append(row)

    def _answer(self, request):
        path, _, query = request.path.partition("?")
        if reply := self.trouble(request):
            return reply
        if path in self.files and not query:
            start, end = map(int, request.headers["range"].removeprefix("bytes=").split("-"))
            return Reply(self.files[path][start : end + 1], 206)
        if path.startswith("/photos/"):
            return photo(int(path[8:-4]))
        if not path.endswith("-index"):
            return Reply(status=404)
        asked = dict(parse_qsl(query))
        rows = [
            row
            for row in self.rows[path[1:-6]]
            if re.sub(r".*://(www\.)?", "", row["url"]).startswith(asked["url"][:-1])
        ]
        if asked.get("showNumPages"):
            return json.dumps({"pages": max(1, -(-len(rows) // self.ROWS_A_PAGE)), "pageSize": 5, "blocks": 1})
        rows = rows[int(asked["page"]) * self.ROWS_A_PAGE :][: self.ROWS_A_PAGE]
        return "".join(json.dumps(row) + "\n" for row in rows) or Reply('{"message": "No Captures found for: x"}', 404)
