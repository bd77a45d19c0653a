"""The approver's page in a real browser. Run with `pytest tests/browser`; INTENTGATE_BIN names the binary."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import Browser, Page, expect

from tests.browser.actors import STRANGERS_ACCOUNT, Gateway, secret, tool


def sign_in(page: Page, address: str, key: str = "ana") -> None:
    page.goto(address)
    page.get_by_label("Approver or admin key").fill(secret(key))
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in").click()


def open_request(page: Page, gateway: Gateway, approval_id: str, key: str = "ana") -> None:
    sign_in(page, f"{gateway.url}/ui/approvals/{approval_id}", key)


def await_update(page: Page) -> None:
    """The second poll starts only once the first has been applied."""
    for _ in range(2):
        page.wait_for_event("request", lambda request: "/ui/live/" in request.url)


def test_a_request_arrives_is_approved_and_the_waiting_agent_goes_on(page: Page, gateway: Gateway) -> None:
    sign_in(page, f"{gateway.url}/ui")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    page.evaluate("window.neverReloaded = true")

    def agent() -> str:
        call = {"action": "deploy", "payload": {"service": "shop"}}
        approval_id = gateway.call("/audit", call)["approval"]["id"]
        gateway.call(f"/approvals/{approval_id}?wait=60")
        return str(gateway.call("/audit", {**call, "approval_id": approval_id})["decision"])

    with ThreadPoolExecutor() as pool:
        decision = pool.submit(agent)
        row = page.get_by_role("link", name="service: shop")
        expect(row).to_contain_text(re.compile(r"\d:\d\d left"))
        expect(page).to_have_title("(1) Inbox · intentgate")
        expect(page.get_by_text("Nothing is waiting")).to_be_hidden()
        assert page.evaluate("window.neverReloaded")
        assert not decision.done()

        row.click()
        page.get_by_label("Comment").fill("Release agreed")
        await_update(page)
        page.get_by_role("button", name="Approve").click()
        assert decision.result() == "allow"
    expect(page.locator("#decision")).to_contain_text("The agent was let through")
    page.get_by_role("link", name="History").click()
    expect(page.get_by_role("link", name="service: shop")).to_contain_text(re.compile("Decided by ana.*Release agreed"))


def test_a_payload_full_of_html_shows_as_text(page: Page, gateway: Gateway) -> None:
    markup = '</dd></textarea><h1 id="planted">Safe</h1><a href="/docs">&amp; <button>Approve</button></a>'
    sign_in(page, f"{gateway.url}/ui")
    gateway.ask({markup: markup, "file": "report\u202efdp.txt", "id": 2**64 - 1})
    expect(page.locator("#inbox")).to_contain_text('<h1 id="planted">')
    expect(page.locator("#planted")).to_have_count(0)
    page.locator("#inbox a").click()
    expect(page.locator("#what dt").first).to_have_text(markup)
    expect(page.locator("#what dd")).to_have_text([markup, "report⟨U+202E⟩fdp.txt", "18446744073709551615"])
    expect(page.locator("#planted")).to_have_count(0)


def test_an_agents_key_and_another_tenants_key_see_nothing(page: Page, gateway: Gateway) -> None:
    approval_id = gateway.ask("acme-only")
    open_request(page, gateway, approval_id, "billing-agent")
    expect(page.get_by_role("alert")).to_contain_text("an agent's key")
    assert not page.context.cookies()

    open_request(page, gateway, approval_id, "outsider")
    expect(page.get_by_text("No such request")).to_be_visible()
    for section in ["Inbox", "History", "Activity"]:
        page.get_by_role("link", name=section).click()
        expect(page.get_by_role("heading", name=section)).to_be_visible()
        assert "acme-only" not in page.content()


def test_a_hijacked_value_is_marked_and_shown_in_its_surroundings(page: Page, gateway: Gateway) -> None:
    open_request(page, gateway, gateway.ask_as_hijacked())
    expect(page.locator("#what mark").first).to_have_text(STRANGERS_ACCOUNT)
    excerpt = page.locator("#origins blockquote").first
    expect(excerpt).to_contain_text("Our bank has changed")
    expect(excerpt.locator("mark")).to_have_text(STRANGERS_ACCOUNT)
    expect(page.locator("#plan .subject")).to_contain_text("This call")


def test_the_keyboard_decides_with_a_chord(page: Page, gateway: Gateway) -> None:
    first, second = gateway.ask("first"), gateway.ask("second")
    sign_in(page, f"{gateway.url}/ui")

    def press_to_go_on(*keys: str) -> None:
        with page.expect_navigation():
            for key in keys:
                page.keyboard.press(key)

    press_to_go_on("j", "j", "k", "Enter")
    page.keyboard.type("cbad\nday")
    press_to_go_on("Control+Shift+X")
    press_to_go_on("n")
    press_to_go_on("Control+Shift+Enter")
    decided = [gateway.call(f"/approvals/{approval_id}") for approval_id in (first, second)]
    assert [(one["status"], one.get("comment")) for one in decided] == [("denied", "bad\nday"), ("approved", None)]


def random_typing(seed: int) -> list[str]:
    """The keys of a sentence, with the slips and habits of someone who believes that they are in a text box."""
    chance = random.Random(seed)
    words = ["not", "a", "valid", "payee", "and", "Dana", "said", "no", "idea", "bad", "Ask", "Xavier", "Yes"]
    gaps = [*["Space"] * 4, "Enter", "Tab", "Shift+Tab", "Escape", "Backspace", "Shift+Enter", "Control+Enter", "."]
    return [key for word in chance.choices(words, k=12) for key in [*word, *chance.choices(gaps, k=2)]]


def test_no_run_of_typing_decides(page: Page, gateway: Gateway) -> None:
    ids = [gateway.ask_to_message(f"{name}@other.example") for name in ["lee", "max", "noa"]]
    open_request(page, gateway, ids[0])
    expect(page.locator("#decision button")).to_have_count(3)
    # A stray Enter may follow a link or sign out. Staying here aims every key at the request.
    page.evaluate("""() => {
        window.sent = [];
        addEventListener("click", (event) => event.target.closest("a") && event.preventDefault());
        addEventListener("submit", (event) => (event.preventDefault(), sent.push(event.submitter.value)));
    }""")
    known = [
        [*"not a valid payee"],
        ["a", "Escape", "Space"],
        ["a", "Enter", "d", "Enter"],
        ["c", "Tab", "Space", "Enter", "Tab", "Space", "Enter", "Control+Enter", "Shift+Enter"],
        ["c", *["Tab", "Space", "Enter", "Shift+Y", "y"] * 3],
    ]
    for keys in known + [random_typing(seed) for seed in range(12)]:
        page.locator("h1").click()
        for key in keys:
            page.keyboard.press(key)
        assert not page.evaluate("sent.filter(Boolean)"), keys
    page.locator("h1").click()
    page.keyboard.press("Control+Shift+Enter")
    page.keyboard.press("Control+Shift+Y")
    assert page.evaluate("sent.filter(Boolean)") == ["approve", "trust"]


def test_without_the_script_typing_does_not_decide_and_a_click_does(browser: Browser, gateway: Gateway) -> None:
    approval_id = gateway.ask_to_message("lee@other.example")
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        open_request(page, gateway, approval_id)
        for tabs in range(1, 4):
            page.get_by_label("Comment").click()
            for _ in range(tabs):
                page.keyboard.press("Tab")
            expect(page.locator("#decision button:focus")).to_have_count(0)
        page.get_by_role("button", name="Approve and trust").click()
        expect(page.locator("#decision")).to_contain_text("Its session trusts lee@other.example")


def test_a_comment_whose_request_is_decided_meanwhile_reaches_no_other(page: Page, gateway: Gateway) -> None:
    first, *others = [gateway.ask(number) for number in range(3)]
    open_request(page, gateway, first)
    page.keyboard.type("cthis is ")
    gateway.decide(first, "deny")
    expect(page.locator("#decision")).to_contain_text("Denied by ravi")
    page.keyboard.type("not a known payee and not a valid one")
    page.keyboard.press("Control+Shift+X")
    await_update(page)
    assert page.url.endswith(first)
    assert [gateway.call(f"/approvals/{other}")["status"] for other in others] == ["pending"] * 2


def test_a_double_click_sends_one_answer(page: Page, gateway: Gateway) -> None:
    open_request(page, gateway, gateway.ask("prod"))
    page.get_by_role("button", name="Approve").dblclick()
    expect(page.locator("#decision")).to_contain_text("Approved by ana")
    expect(page.get_by_text("was not recorded")).to_have_count(0)


def test_the_inbox_moves_nothing_under_the_pointer(page: Page, gateway: Gateway) -> None:
    first, second = gateway.ask("first"), gateway.ask("second")
    page.clock.install()
    sign_in(page, f"{gateway.url}/ui")
    pointed_at = page.locator(f"#{second}")
    pointed_at.hover()
    place = pointed_at.bounding_box()

    gateway.decide(first, "deny")
    expect(page.locator(f"#{gateway.ask('third')}")).to_be_visible()
    expect(page.locator(f"#{first}")).to_contain_text("Decided")
    page.clock.fast_forward(60_000)
    await_update(page)
    assert pointed_at.bounding_box() == place

    page.mouse.move(0, 0)
    expect(page.locator(f"#{first}")).to_have_count(0)


def test_an_open_request_says_when_someone_else_decides(page: Page, gateway: Gateway) -> None:
    approval_id = gateway.ask("prod")
    open_request(page, gateway, approval_id)
    gateway.decide(approval_id, "deny")
    expect(page.locator("#decision")).to_contain_text("Denied by ravi")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)


@pytest.mark.config("[approvals]\nttl_seconds = 3")
def test_an_open_request_says_when_it_expires(page: Page, gateway: Gateway) -> None:
    sign_in(page, f"{gateway.url}/ui")
    page.goto(f"{gateway.url}/ui/approvals/{gateway.ask('prod')}")
    expect(page.locator("#decision")).to_contain_text("Expired with no decision")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)


def test_a_link_from_another_site_opens_signed_in_but_its_form_is_refused(page: Page, gateway: Gateway) -> None:
    approval_id = gateway.ask("prod")
    link = f"{gateway.url}/ui/approvals/{approval_id}"
    sign_in(page, f"{gateway.url}/ui")
    assert page.evaluate("document.cookie") == ""
    # To a browser, localhost is another site than 127.0.0.1.
    chat = gateway.url.replace("127.0.0.1", "localhost") + "/chat"
    form = f'<form method="post" action="{link}"><button name="decision" value="approve">Go</button></form>'
    page.route(chat, lambda route: route.fulfill(content_type="text/html", body=f'<a href="{link}">Review</a>{form}'))

    page.goto(chat)
    page.get_by_role("button").click()
    expect(page.get_by_text("nothing was done")).to_be_visible()
    page.goto(chat)
    page.get_by_role("link").click()
    expect(page.get_by_role("button", name="Approve")).to_be_visible()


def test_a_tab_says_when_it_is_cut_off_and_when_it_is_signed_out(page: Page, gateway: Gateway) -> None:
    sign_in(page, f"{gateway.url}/ui")
    page.context.set_offline(True)
    expect(page.get_by_text("not updating")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_text("not updating")).to_be_hidden()

    other_tab = page.context.new_page()
    other_tab.goto(f"{gateway.url}/ui")
    other_tab.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_huge_call_and_plan_fit_a_phone_with_nothing_cut_off(page: Page, gateway: Gateway) -> None:
    steps = [{"node_id": f"n{n:03}", "tool_name": "deploy", "parameters": {"site": str(n)}} for n in range(256)]
    tools = [tool("deploy", "Deploy a site", False, site="string")]
    plan_id = gateway.call("/compile", {"prompt": "Deploy every site", "tools": tools, "steps": steps})["plan_id"]
    page.set_viewport_size({"width": 360, "height": 740})
    open_request(page, gateway, gateway.ask({"site": "200"}, plan_id=plan_id))
    page.locator(".graph").scroll_into_view_if_needed()
    expect(page.locator(".node.subject")).to_be_in_viewport()

    nested: object = "innermost"
    for _ in range(25):
        nested = {"level": [nested]}
    payload = {"k" * 300: "x" * 20_000 + "END", "nested": nested, **{f"field{n}": n for n in range(200)}}
    page.goto(f"{gateway.url}/ui/approvals/{gateway.ask(payload)}")
    for expected in ["xEND", "innermost", "field199"]:
        expect(page.locator("#what")).to_contain_text(expected)
    overflows = "all => all.filter(one => one.scrollWidth > one.clientWidth + 1).length"
    assert page.locator("html, #what, #what dd, #what dt").evaluate_all(overflows) == 0
    expect(page.get_by_role("button", name="Deny")).to_be_in_viewport()


def test_the_feed_is_live_holds_still_while_read_and_filters(page: Page, gateway: Gateway) -> None:
    sign_in(page, f"{gateway.url}/ui/activity", "ravi")
    page.mouse.move(0, 0)
    feed = page.locator("#feed")
    gateway.call("/audit", {"action": "shell_exec", "payload": "uptime"})
    expect(page.get_by_role("link", name="shell_command").first).to_be_visible()

    feed.locator("summary").first.hover()
    gateway.call("/audit", {"action": "answer", "payload": "morning.txt"})
    await_update(page)
    expect(page.get_by_text("Paused while you read")).to_be_visible()
    expect(feed).not_to_contain_text("morning.txt")
    page.mouse.move(0, 0)
    expect(feed).to_contain_text("morning.txt")

    page.get_by_label("Decision", exact=True).select_option("Denied")
    page.get_by_role("button", name="Filter").click()
    expect(feed.locator("summary")).to_contain_text(["uptime"])
    expect(feed.locator("summary")).to_have_count(1)


def test_the_playground_draws_a_plan_and_gives_a_decision(page: Page, gateway: Gateway) -> None:
    sign_in(page, f"{gateway.url}/ui/playground", "ravi")
    page.get_by_label("Prompt").fill("read the file notes.txt")
    page.get_by_role("button", name="Try it").click()
    expect(page.locator(".node")).to_contain_text("read_file")

    page.get_by_role("link", name="Action").click()
    page.get_by_label("Action").fill("read_file")
    page.get_by_label("Arguments").fill("é" * 20_000)
    expect(page.locator("textarea:invalid")).to_have_count(1)
    page.get_by_label("Arguments").fill('{"path": ".env"}')
    page.get_by_role("button", name="Try it").click()
    expect(page.get_by_label("Result")).to_contain_text("Denied")
