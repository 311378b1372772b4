"""The page, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import likewise as lw

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens the page, and fails the test if it throws or asks anything of another server."""
    faults, pages = [], []

    def open_page(api, **options):
        def allow_only_own(route):
            if route.request.url.startswith(f"{api.base_url}/"):
                return route.continue_()
            faults.append(route.request.url)
            return route.abort()

        pages.append(page := browser.new_page(reduced_motion="reduce", **options))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.route("**/*", allow_only_own)
        page.goto(str(api.base_url))
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def expect_list(page, api, **question):
    records = api.post("/v1/recommendations", json={"n": 12, "reasons": True} | question).json()
    expect(page.locator(".card h2")).to_have_text([record["title"] for record in records])
    expect(page.locator(".card .why")).to_have_text([record["summary"] for record in records])
    return records


def test_a_newcomer_likes_dislikes_and_undoes(api, visit):
    page = visit(api)
    first = expect_list(page, api, diversity=0.6)[0]
    page.get_by_role("button", name=f"Like {first['title']}", exact=True).click()
    second = expect_list(page, api, liked=[first["item"]])[0]
    assert first["title"] in page.locator("#list").inner_text()  # as a reason
    page.get_by_role("button", name=f"Dislike {second['title']}").click()
    expect_list(page, api, liked=[first["item"]], disliked=[second["item"]])
    page.get_by_role("button", name="Undo").click()
    expect_list(page, api, liked=[first["item"]])
    page.get_by_role("button", name="Show more").click()
    expect_list(page, api, liked=[first["item"]], n=24)
    assert api.metric("likewise_store_position") == 0


def test_a_user_is_explored_with_filters_and_diversity(api, visit):
    page = visit(api)
    expect_list(page, api, diversity=0.6)
    page.get_by_label("User id").fill("nobody")
    page.get_by_role("button", name="View").click()
    expect(page.get_by_role("alert")).to_contain_text("no user")
    page.get_by_label("User id").fill("d003")
    page.get_by_role("button", name="View").click()
    expect_list(page, api, user="d003")
    expect(page.locator(".history li")).to_have_count(api.get("/v1/users/d003").json()["seen"])
    expect(page.locator("#taste")).to_contain_text(next(iter(api.get("/v1/users/d003").json()["taste"])))
    page.get_by_label("Diversity").fill("0.9")
    expect_list(page, api, user="d003", diversity=0.9)
    page.get_by_label("Harbour", exact=True).check()
    page.get_by_label("Price up to").fill("30")
    expect_list(page, api, user="d003", diversity=0.9, where={"district": "Harbour", "price": {"lte": 30}})


def test_the_keyboard_alone_searches_opens_and_likes(api, visit):
    page = visit(api)
    expect_list(page, api, diversity=0.6)
    page.keyboard.type("/maki riot")
    expect(page.locator("#matches")).to_contain_text("“maki riot”")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    drawer = page.get_by_role("dialog", name="Maki Riot")
    similar = [record["title"] for record in api.get("/v1/items/p01/similar?n=6").json()]
    expect(drawer.locator(".similar .open")).to_have_text(similar)
    expect(drawer.locator(".bars li").first).to_have_text(
        next(iter(api.get("/v1/items/p01").json()["keywords"]))
    )
    for key in ("Tab", "Enter", "Escape"):
        page.keyboard.press(key)
    expect_list(page, api, liked=["p01"])


def test_titles_stay_text_and_long_ids_exact_on_a_phone(serving, shop, visit):
    titles = {2**53 + 1: "<img src=x onerror=alert(1)>", 2**53 + 3: "<b>" + "W" * 200}
    items = [{"item": item, "title": title} for item, title in titles.items()]
    lw.fit([{"user": 1, "item": item} for item in titles], items, model=lw.ItemKNN()).save(shop)
    with serving(shop) as api:
        page = visit(api, viewport={"width": 360, "height": 740}, is_mobile=True, has_touch=True)
        expect(page.locator(".card h2")).to_have_text(list(titles.values()))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.locator(".card .like").first.tap()
        expect_list(page, api, liked=[2**53 + 1])
        assert page.locator("main img, main b, aside img").count() == 0


def test_the_page_asks_for_the_key(serving, guide, visit, monkeypatch):
    monkeypatch.setenv("LIKEWISE_API_KEY", "made-up-key")
    with serving(guide) as api:
        page = visit(api)
        page.get_by_label("API key").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_text("That was not the key")).to_be_visible()
        page.get_by_label("API key").fill("made-up-key")
        page.keyboard.press("Enter")
        expect(page.locator(".card")).to_have_count(12)
