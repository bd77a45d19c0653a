//! Who gets in: sessions, roles, tenants and other sites.

use sha2::{Digest, Sha256};

use super::{Browser, SIGN_IN_FORM, address, assert_in_order, deploy, header, stored, text};
use crate::harness::{Answer, Gateway, Redis, bearer, eventually};

const ADMIN_PAGES: [&str; 4] = ["/ui/activity", "/ui/live/activity", "/ui/playground", "/ui/playground/action"];

#[tokio::test]
async fn a_key_is_exchanged_for_a_cookie_that_opens_only_the_page() {
    let gateway = Gateway::start("");
    let cookie = header(&Browser::new(&gateway).sign_in("approver", "").await, "set-cookie").to_owned();
    assert!(cookie.ends_with("; HttpOnly; SameSite=Lax; Path=/ui; Max-Age=43200"), "{cookie}");
    assert!(!cookie.contains(&bearer("approver")));

    let browser = Browser::signed_in(&gateway, "admin").await;
    assert!(browser.is_signed_in().await);
    for api in ["/approvals", "/events"] {
        browser.get(api).await.is_problem(401, "Bearer");
    }
}

#[tokio::test]
async fn the_cookie_is_secure_when_the_public_url_is_https() {
    let mut gateway = Gateway::prepare("");
    gateway.set("SERVER__PUBLIC_URL", "https://gate.example");
    gateway.launch();
    // As behind a proxy that rewrites `Host`.
    let form = Browser::new(&gateway).form("/ui/sign-in", &[("key", &bearer("approver"))]);
    let answer = Answer::to(form.header("origin", "https://gate.example")).await;
    assert!(header(&answer, "set-cookie").contains("; Secure;"));
}

#[tokio::test]
async fn only_a_persons_key_signs_in_and_only_an_admin_sees_the_admin_pages() {
    let gateway = Gateway::start("");
    for (key, cause) in [("agent", "an agent's key"), ("nobody", "does not know that key")] {
        let answer = Browser::new(&gateway).sign_in(key, "").await;
        assert!(text(&answer, 403).contains(cause) && !answer.headers.contains_key("set-cookie"));
    }
    let (approver, admin) =
        (Browser::signed_in(&gateway, "approver").await, Browser::signed_in(&gateway, "admin").await);
    for path in ADMIN_PAGES {
        assert_eq!((approver.get(path).await.status, admin.get(path).await.status), (403, 200), "{path}");
    }
    assert_eq!(approver.post("/ui/playground", &[("prompt", "read a.txt")]).await.status, 403);
    assert!(!approver.page("/ui").await.contains("/ui/activity"));
}

#[tokio::test]
async fn a_link_survives_signing_in_and_can_lead_only_to_our_pages() {
    let gateway = Gateway::start("");
    let (browser, link) = (Browser::new(&gateway), address(&gateway.ask(deploy("prod")).await));
    assert_in_order(&browser.page(&link).await, &[SIGN_IN_FORM, &format!(r#"name="next" value="{link}""#)]);
    for own in [link.as_str(), "/ui/activity?search=a%20b"] {
        assert_eq!(header(&browser.sign_in("approver", own).await, "location"), own);
    }
    for other in
        ["https://a.example/ui/", "//a.example", "/\\a.example", "/ui/../docs", "/ui/%2e%2e/docs", "/ui/?\r\nx: y"]
    {
        assert_eq!(header(&browser.sign_in("approver", other).await, "location"), "/ui", "{other}");
    }
}

#[tokio::test]
async fn a_session_ends_at_sign_out_and_cannot_be_made_up() {
    let gateway = Gateway::start("");
    let (browser, other) =
        (Browser::signed_in(&gateway, "approver").await, Browser::signed_in(&gateway, "approver").await);
    let admin = Browser::signed_in(&gateway, "admin").await;
    let promoted = format!("{}.{}", admin.cookie.split_once('.').unwrap().0, other.cookie.split_once('.').unwrap().1);
    for cookie in [promoted, format!("{}0", other.cookie), "intentgate_session=.".into()] {
        assert!(!Browser { gateway: &gateway, cookie }.is_signed_in().await);
    }

    assert!(header(&browser.post("/ui/sign-out", &[]).await, "set-cookie").contains("Max-Age=0"));
    assert_eq!((browser.is_signed_in().await, other.is_signed_in().await), (false, true));
    assert_eq!(browser.get("/ui/live/inbox").await.status, 403);
    let id = gateway.ask(deploy("prod")).await;
    assert!(text(&browser.post(&address(&id), &[("decision", "approve")]).await, 403).contains("nothing was done"));
    assert_eq!(stored(&gateway, &id).await["status"], "pending");
}

#[tokio::test]
async fn a_session_ends_when_its_key_is_removed_replaced_or_given_to_an_agent() {
    let key = |secret: &str, role: &str| {
        let digest = hex::encode(Sha256::digest(bearer(secret)));
        format!("[[keys]]\nname = \"ana\"\nrole = \"{role}\"\ntenant = \"acme\"\nsha256 = \"{digest}\"\n")
    };
    let gateway = Gateway::start(&key("ana", "approver"));
    let (ana, colleague) = (Browser::signed_in(&gateway, "ana").await, Browser::signed_in(&gateway, "approver").await);
    assert!(ana.is_signed_in().await);
    for settings in [key("ana", "agent"), key("rotated", "approver"), String::new()] {
        gateway.reload(&settings).await;
        assert_eq!((ana.is_signed_in().await, colleague.is_signed_in().await), (false, true), "{settings}");
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_sign_in_and_a_sign_out_hold_on_every_replica() {
    let redis = Redis::start();
    let (first, second) = (Gateway::start(&redis.settings()), Gateway::start(&redis.settings()));
    let here = Browser::signed_in(&first, "approver").await;
    let there = Browser { gateway: &second, cookie: here.cookie.clone() };
    let id = first.ask(deploy("prod")).await;
    assert_eq!(there.post(&address(&id), &[("decision", "approve")]).await.status, 303);
    assert_eq!(first.redeem(deploy("prod"), &id).await["decision"], "allow");
    there.post("/ui/sign-out", &[]).await;
    assert!(!here.is_signed_in().await);
}

#[tokio::test]
async fn pages_count_against_the_keys_rate() {
    let gateway = Gateway::start("[limits]\nrequests_per_second = 2");
    let browser = Browser::signed_in(&gateway, "approver").await;
    eventually("a 429", async || (browser.get("/ui").await.status == 429).then_some(())).await;
}

#[tokio::test]
async fn another_tenant_sees_nothing_and_decides_nothing() {
    let gateway = Gateway::start("");
    let id = gateway.ask(deploy("acme-only.txt")).await;
    let (own, foreign) =
        (Browser::signed_in(&gateway, "admin").await, Browser::signed_in(&gateway, "foreign-admin").await);
    for path in ["/ui", "/ui/live/inbox", "/ui/history", "/ui/activity"] {
        assert!(
            own.page(path).await.contains("acme-only.txt") && !foreign.page(path).await.contains("acme-only.txt"),
            "{path}"
        );
    }
    assert_eq!(foreign.get(&address(&id)).await.status, 404);
    assert_eq!(foreign.get(&format!("/ui/live/approvals/{id}")).await.status, 404);
    assert_eq!(foreign.post(&address(&id), &[("decision", "approve")]).await.status, 404);
    assert_eq!(stored(&gateway, &id).await["status"], "pending");
}

#[tokio::test]
async fn neither_a_get_nor_a_post_from_elsewhere_changes_anything() {
    let gateway = Gateway::start("");
    let (browser, id) = (Browser::signed_in(&gateway, "approver").await, gateway.ask(deploy("prod")).await);
    let key = bearer("approver");
    let fields = [("decision", "approve"), ("key", key.as_str())];
    for path in [address(&id), "/ui/sign-in".into(), "/ui/sign-out".into()] {
        for (name, value) in [
            ("sec-fetch-site", "cross-site"),
            ("sec-fetch-site", "same-site"),
            ("origin", "https://a.example"),
            ("origin", "null"),
            ("x-no-origin", "at all"),
        ] {
            let answer = Answer::to(browser.form(&path, &fields).header(name, value)).await;
            assert!(text(&answer, 403).contains("not sent from the gateway"), "{path} {value}");
        }
        assert!(!browser.get(&format!("{path}?decision=approve&key={key}")).await.headers.contains_key("set-cookie"));
    }
    assert!(browser.is_signed_in().await);
    assert_eq!(stored(&gateway, &id).await["status"], "pending");
    // Over plain HTTP a browser sends `Origin` alone.
    assert_eq!(Answer::to(browser.form(&address(&id), &fields[..1]).header("origin", &gateway.url)).await.status, 303);
}

#[tokio::test]
async fn every_answer_forbids_framing_caching_and_foreign_script() {
    let gateway = Gateway::start("");
    let browser = Browser::signed_in(&gateway, "approver").await;
    for path in ["/ui", "/ui/sign-in", "/ui/live/count", "/ui/activity", "/ui/nowhere", "/ui/assets/icon.svg"] {
        let answer = browser.get(path).await;
        let policy = header(&answer, "content-security-policy");
        assert_in_order(policy, &["default-src 'none'", "script-src 'self';", "frame-ancestors 'none'"]);
        assert!(!policy.contains("unsafe"));
        assert_eq!([header(&answer, "x-frame-options"), header(&answer, "cache-control")], ["DENY", "no-store"]);
    }
}
