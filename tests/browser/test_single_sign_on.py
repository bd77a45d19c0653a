"""Signing in through a real OpenID provider, npm's oidc-provider. `.ci/run` installs it in `provider`."""

import json
import signal
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import Page, expect

from examples.local_gateway import LocalGateway, local_gateway
from tests.browser.actors import Gateway, key_tables, secret

PROVIDER = Path(__file__).parent / "provider"
SECRET = "a secret: with+signs/that%need encoding"
ACCOUNTS = {
    "mira": {"email": "mira@acme.example", "email_verified": True, "groups": ["staff", "ops"], "org": "acme"},
    "glen": {"email": "glen@globex.example", "email_verified": True, "groups": ["root"], "org": "globex"},
    "tom": {"email": "tom@acme.example", "email_verified": True, "groups": ["staff"], "org": "acme"},
}


@dataclass
class Site:
    gateway: Gateway
    started: LocalGateway
    provider: subprocess.Popen[str]


Start = Callable[..., Site]


@pytest.fixture
def start(resources: ExitStack) -> Start:
    def start(algorithm: str = "RS256", client_secret: str | None = SECRET) -> Site:
        command = [PROVIDER / "node_modules/.bin/node", PROVIDER / "provider.mjs"]
        provider = resources.enter_context(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )
        resources.callback(provider.kill)
        assert provider.stdin
        assert provider.stdout
        settings = {
            "issuer": provider.stdout.readline().strip(),
            "client_id": "gate",
            "client_secret": client_secret,
            "approvers": ["ops"],
            "admins": ["root"],
            "tenant_claim": "org",
        }
        table = "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items() if value)
        started = resources.enter_context(local_gateway(f"[oidc]\n{table}{key_tables()}"))
        client = {
            "client_id": "gate",
            "redirect_uris": [f"{started.url}/ui/sign-in/callback"],
            "id_token_signed_response_alg": algorithm,
        } | ({"client_secret": SECRET} if client_secret else {"token_endpoint_auth_method": "none"})
        print(json.dumps({"clients": [client], "accounts": ACCOUNTS}), file=provider.stdin, flush=True)
        assert "ready\n" in provider.stdout
        return Site(Gateway(started.url), started, provider)

    return start


def sign_in(page: Page, address: str, account: str) -> None:
    page.goto(address)
    page.get_by_role("link", name="Use single sign-on").click()
    page.get_by_role("link", name=account).click()


def test_a_person_signs_in_and_decides_under_their_own_name(page: Page, start: Start) -> None:
    site = start()
    gateway = site.gateway
    approval_id = gateway.ask({"target": "production"})
    sign_in(page, f"{gateway.url}/ui/approvals/{approval_id}", "mira")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("Approved by mira@acme.example")).to_be_visible()
    assert gateway.call(f"/approvals/{approval_id}")["decided_by"] == "mira@acme.example"
    assert page.request.get(f"{gateway.url}/ui/activity").status == 403

    config = site.started.data_dir.with_name("intentgate.toml")
    config.write_text(config.read_text().replace('["ops"]', '["others"]'))
    site.started.process.send_signal(signal.SIGHUP)
    expect(page.get_by_role("link", name="Use single sign-on")).to_be_visible()


@pytest.mark.parametrize(("algorithm", "client_secret"), [("PS256", SECRET), ("ES256", None), ("EdDSA", SECRET)])
def test_claims_give_the_role_and_the_tenant(
    page: Page, start: Start, algorithm: str, client_secret: str | None
) -> None:
    gateway = start(algorithm, client_secret).gateway
    others = gateway.ask({"target": "production"})
    sign_in(page, f"{gateway.url}/ui", "glen")
    expect(page.get_by_text("glen@globex.example · globex")).to_be_visible()
    assert page.request.get(f"{gateway.url}/ui/activity").status == 200
    assert page.request.get(f"{gateway.url}/ui/approvals/{others}").status == 404


def test_an_account_with_no_role_is_refused_and_keys_work_while_the_provider_is_down(page: Page, start: Start) -> None:
    site = start()
    sign_in(page, f"{site.gateway.url}/ui", "tom")
    expect(page.get_by_role("alert")).to_contain_text("neither an approver nor an admin")
    site.provider.kill()
    site.provider.wait()
    page.get_by_label("Approver or admin key").fill(secret("ana"))
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_text("ana · acme")).to_be_visible()


def test_a_code_works_only_once_and_in_the_browser_that_asked_for_it(start: Start) -> None:
    url = start().gateway.url
    with httpx.Client(trust_env=False, timeout=60) as mira, httpx.Client(trust_env=False, timeout=60) as other:
        chooser = mira.get(f"{url}/ui/sign-in/sso?next=//elsewhere.example", follow_redirects=True).url
        resume = mira.get(chooser, params={"account": "mira"}).headers["location"]
        callback = httpx.URL(mira.get(resume).headers["location"])

        assert other.get(callback).status_code == 403
        own_state = httpx.URL(other.get(f"{url}/ui/sign-in/sso").headers["location"]).params["state"]
        assert other.get(callback).status_code == 403

        assert mira.get(callback).headers["location"] == "/ui"
        assert mira.get(callback).status_code == 403
        assert other.get(callback.copy_set_param("state", own_state)).status_code == 502
        assert "intentgate_session" not in other.cookies
