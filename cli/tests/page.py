"""usage: page.py CREWMASTER CATALOG [SCREENSHOT]

Opens the page of the example's catalog, with hostile text added, in headless Chromium.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

HOSTILE = "</script><script>window.hacked = 1</script><img src=x onerror='window.hacked = 1'> <!-- &amp; 二"


def html(command: str, catalog: str) -> str:
    return subprocess.run(
        [command, "export", "-", "--to", "html"], input=catalog, capture_output=True, text=True, check=True
    ).stdout


def contrast(page: Page, selector: str) -> float:
    """WCAG's ratio between an element's text and the card behind it."""

    def luminance(colour: str) -> float:
        channels = [int(channel) / 255 for channel in re.findall(r"\d+", colour)[:3]]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return float(0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05)

    text = luminance(page.locator(selector).first.evaluate("element => getComputedStyle(element).color"))
    card = luminance(page.locator("article").first.evaluate("element => getComputedStyle(element).backgroundColor"))
    return max(text / card, card / text)


def main(command: str, path: str, screenshot: str | None = None) -> None:
    original = Path(path).read_text(encoding="utf-8")
    catalog = json.loads(original)
    catalog["manifests"][0]["actions"][0]["description"] = HOSTILE
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True, viewport={"width": 960, "height": 680})
        complaints: list[str] = []
        page.on("request", lambda request: complaints.append(request.url))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.set_content(html(command, json.dumps(catalog)))

        assert page.locator("article > p").first.text_content() == HOSTILE
        assert page.evaluate("window.hacked") is None
        assert page.locator("output").text_content() == "5 of 5"
        page.get_by_role("searchbox").press_sequentially("RETIRE destruct")
        assert page.locator("article:visible h3 code").all_text_contents() == ["regional_drain"]
        assert page.locator("section:visible").count() == 1
        assert "region, agent" in page.locator("article:visible dl").inner_text()
        backgrounds = set()
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert all(contrast(page, selector) >= 4.5 for selector in ("article p", "dt", ".safe", ".risky"))
        assert len(backgrounds) == 2 and not complaints, complaints

        if screenshot:
            page = browser.new_page(color_scheme="dark", viewport={"width": 960, "height": 680})
            page.set_content(html(command, original))
            page.screenshot(path=screenshot)


if __name__ == "__main__":
    main(*sys.argv[1:])
