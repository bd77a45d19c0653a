//! Requests that the gateway makes for itself: to webhooks, the identity provider and the collector of traces.

use std::time::{Duration, SystemTime};

use reqwest::header::RETRY_AFTER;
use reqwest::{Client, Response};
use url::Url;

use crate::value::url::is_loopback;

/// It follows no redirect, since these requests carry secrets.
pub fn client(timeout: Duration) -> reqwest::Result<Client> {
    let agent = concat!("intentgate/", env!("CARGO_PKG_VERSION"));
    Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(timeout).user_agent(agent).build()
}

/// Without the URL, which is often a secret.
pub fn cause(error: reqwest::Error) -> String {
    fn root(error: &dyn std::error::Error) -> String {
        error.source().map_or_else(|| error.to_string(), root)
    }
    root(&error.without_url())
}

/// Whether nobody on the way can read or change what is sent there.
pub fn is_confidential(url: &Url) -> bool {
    url.scheme() == "https" || url.scheme() == "http" && is_loopback(url)
}

/// How long the server asks to be left alone. Zero if it does not say.
pub fn retry_after(response: &Response) -> Duration {
    let header = response.headers().get(RETRY_AFTER);
    header.and_then(|value| delay(value.to_str().ok()?, SystemTime::now())).unwrap_or_default()
}

/// `Retry-After` is a number of seconds or a date.
fn delay(retry_after: &str, now: SystemTime) -> Option<Duration> {
    let until_date = || httpdate::parse_http_date(retry_after).ok()?.duration_since(now).ok();
    retry_after.parse().ok().map(Duration::from_secs).or_else(until_date)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_as_seconds_or_as_a_date() {
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(60);
        for (header, seconds) in [
            ("120", Some(120)),
            ("Thu, 01 Jan 1970 00:02:30 GMT", Some(90)),
            ("Thursday, 01-Jan-70 00:02:30 GMT", Some(90)),
            ("Thu, 01 Jan 1970 00:00:30 GMT", None),
            ("soon", None),
        ] {
            assert_eq!(delay(header, now), seconds.map(Duration::from_secs), "{header}");
        }
    }
}
