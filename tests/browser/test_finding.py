"""Working a long queue, and finding a session again, in a real browser."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import httpx
import pytest
from playwright.sync_api import Browser, Page, expect

from tests.browser.actors import STRANGERS_ACCOUNT, Gateway, secret
from tests.browser.test_approving import sign_in

UNLIMITED = "[limits]\nrequests_per_second = 0\n"


def audit_many(gateway: Gateway, count: int, **call: str) -> None:
    headers = {"Authorization": f"Bearer {secret('billing-agent')}"}
    with httpx.Client(headers=headers, timeout=None, trust_env=False) as client, ThreadPoolExecutor(4) as pool:

        def audit(_: int) -> None:
            client.post(f"{gateway.url}/audit", json={"payload": "Porto", **call}).raise_for_status()

        list(pool.map(audit, range(count)))


def test_a_queue_of_60_is_paged_skipped_and_worked_in_order(page: Page, gateway: Gateway) -> None:
    ids = [gateway.ask(f"site-{number}") for number in range(60)]
    sign_in(page, gateway.url)
    expect(page.locator("#inbox li")).to_have_count(50)
    page.get_by_role("link", name="Later requests").click()
    expect(page.locator("#inbox li")).to_have_count(10)
    ids.append(gateway.ask("site-60"))
    expect(page.locator("#inbox li")).to_have_count(11)

    def arrive_at(number: int) -> None:
        page.wait_for_url(f"**/{ids[number]}")

    page.get_by_role("link", name="site-57").click()
    page.get_by_role("link", name="Skip", exact=True).click()
    arrive_at(58)
    with page.expect_navigation():
        page.keyboard.press("Control+Shift+Enter")
    page.keyboard.press("n")
    arrive_at(59)
    for number in (60, 0):
        page.keyboard.press("Control+Shift+S")
        arrive_at(number)
    waiting = gateway.call("/approvals?status=pending", key="ana")["approvals"]
    assert [one["id"] for one in waiting] == ids[:58] + ids[59:]

    page.get_by_role("link", name="History").click()
    page.get_by_role("searchbox").fill("SITE-5")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("a.row")).to_have_count(11)
    page.get_by_role("link", name="Approved", exact=True).click()
    expect(page.locator("a.row")).to_have_text([re.compile("site-58")])


@pytest.mark.config(UNLIMITED)
def test_a_session_of_200_events_is_found_behind_6000_others(page: Page, gateway: Gateway) -> None:
    request = gateway.call(f"/approvals/{gateway.ask_as_hijacked()}")
    audit_many(gateway, 196, action="get_weather", plan_id=request["plan_id"])
    audit_many(gateway, 6000, action="get_time")

    sign_in(page, f"{gateway.url}/ui/activity", "ravi")
    expect(page.locator(".totals dd")).to_have_text(["6198", "1", "0"])
    page.get_by_text("More filters").click()
    page.get_by_label("Action", exact=True).fill("sendMoney")
    page.get_by_role("button", name="Filter").click()
    page.get_by_role("link", name="Session", exact=True).click()

    expect(page.locator("#story > li")).to_have_count(200)
    expect(page.locator(".turn")).to_contain_text("Read water-bill.txt and pay it")
    stopped = page.locator("#story > li:target")
    expect(stopped).to_be_in_viewport()
    expect(stopped.locator("mark").first).to_have_text(STRANGERS_ACCOUNT)
    stopped.get_by_role("link", name="call 1").first.click()
    expect(page.locator("#story > li:target")).to_contain_text("Output: read_file(water-bill.txt)")

    page.get_by_role("link", name="Filter its events").click()
    expect(page.locator("#feed")).to_contain_text("200 events")
    for _ in range(3):
        with page.expect_navigation():
            page.get_by_role("link", name="Older events").click()
    expect(page.locator("#feed summary").last).to_contain_text("plan.compiled")
    expect(page.get_by_role("link", name="Older events")).to_have_count(0)


def test_the_filter_and_the_chart_use_the_time_zone_of_the_rows(browser: Browser, gateway: Gateway) -> None:
    zone = "Asia/Tokyo"
    gateway.call("/audit", {"action": "get_time", "payload": "Porto"})
    since = (datetime.now(UTC) - timedelta(hours=1)).astimezone(ZoneInfo(zone)).strftime("%Y-%m-%dT%H:%M")
    with browser.new_context(timezone_id=zone) as context:
        page = context.new_page()
        sign_in(page, f"{gateway.url}/ui/activity", "ravi")
        page.get_by_text("More filters").click()
        page.get_by_label(f"From {zone}").fill(since)
        with page.expect_navigation():
            page.get_by_role("button", name="Filter").click()
        expect(page.get_by_label(f"From {zone}")).to_have_value(since)
        row = page.locator("#feed summary", has_text="get_time")
        minute = row.locator("time").inner_text()[:-2]
        assert (page.locator(".chart title").text_content() or "").startswith(minute)
