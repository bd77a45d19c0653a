//! Where the primary is: at the URL, or wherever the sentinels say.

use std::path::PathBuf;

use futures_util::FutureExt;
use futures_util::future::select_ok;
use redis::aio::MultiplexedConnection;
use redis::{
    AsyncConnectionConfig, Client, ClientTlsConfig, ConnectionAddr, ConnectionInfo, ErrorKind, InfoDict,
    IntoConnectionInfo, RedisError, RedisResult, ServerErrorKind, TlsCertificates,
};

use super::TIMEOUT;
use crate::config::StoreSettings;
use crate::store::{Result, StoreError};

pub(super) struct Primary {
    /// With sentinels, its host is their name for the primary.
    client: Client,
    sentinels: Vec<Client>,
}

impl Primary {
    pub(super) fn new(url: &str, settings: &StoreSettings) -> Result<Self> {
        let certificates = certificates(settings)?;
        let open = |info: ConnectionInfo| match &certificates {
            None => Client::open(info),
            Some(certificates) => Client::build_with_tls(info, certificates.clone()),
        };
        let log_in = |info: ConnectionInfo| match &settings.password {
            None => info,
            Some(password) => {
                let login = info.redis_settings().clone().set_password(password);
                info.set_redis_settings(login)
            }
        };
        let client = url.into_connection_info().map(log_in).and_then(open).map_err(|cause| invalid("url", cause))?;
        let sentinels = settings.sentinels.iter().enumerate().map(|(index, url)| {
            let sentinel = url.as_str().into_connection_info().and_then(open);
            sentinel.map_err(|cause| invalid(&format!("sentinels[{index}]"), cause))
        });
        Ok(Self { client, sentinels: sentinels.collect::<Result<_>>()? })
    }

    /// Any sentinel may be down or behind, so all are asked, and the first answer that proves right counts.
    pub(super) async fn connect(&self) -> RedisResult<(Client, MultiplexedConnection)> {
        if self.sentinels.is_empty() {
            return reach(self.client.clone()).await;
        }
        let attempts = self.sentinels.iter().map(|sentinel| async { reach(self.ask(sentinel).await?).await }.boxed());
        Ok(select_ok(Vec::from_iter(attempts)).await?.0)
    }

    async fn ask(&self, sentinel: &Client) -> RedisResult<Client> {
        let unknown = || RedisError::from((ErrorKind::Client, "the sentinel has no primary named as the URL's host"));
        let info = self.client.get_connection_info().clone();
        let mut address = info.addr().clone();
        let (ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. }) = &mut address else {
            return Err(unknown());
        };
        let mut connection = sentinel.get_multiplexed_async_connection_with_config(&timeouts()).await?;
        let named = redis::cmd("SENTINEL").arg("get-master-addr-by-name").arg(&*host).take();
        (*host, *port) = named.query_async::<Option<(String, u16)>>(&mut connection).await?.ok_or_else(unknown)?;
        Client::open(info.set_addr(address))
    }
}

/// What a server says of itself. It is an error if it is no primary.
pub(super) async fn describe(connection: &mut MultiplexedConnection) -> RedisResult<InfoDict> {
    let info: InfoDict = redis::cmd("INFO").query_async(connection).await?;
    if info.get::<String>("role").as_deref() != Some("master") {
        return Err((ErrorKind::Server(ServerErrorKind::ReadOnly), "the server is not a primary").into());
    }
    Ok(info)
}

async fn reach(client: Client) -> RedisResult<(Client, MultiplexedConnection)> {
    let mut connection = client.get_multiplexed_async_connection_with_config(&timeouts()).await?;
    describe(&mut connection).await.map(|_| (client, connection))
}

fn timeouts() -> AsyncConnectionConfig {
    AsyncConnectionConfig::new().set_connection_timeout(Some(TIMEOUT)).set_response_timeout(Some(TIMEOUT))
}

fn certificates(settings: &StoreSettings) -> Result<Option<TlsCertificates>> {
    let read = |setting: &str, path: &Option<PathBuf>| {
        path.as_ref().map(std::fs::read).transpose().map_err(|cause| invalid(setting, cause))
    };
    let client_tls = match (read("cert_file", &settings.cert_file)?, read("key_file", &settings.key_file)?) {
        (Some(client_cert), Some(client_key)) => Some(ClientTlsConfig { client_cert, client_key }),
        (None, None) => None,
        _ => return Err(invalid("cert_file", "give both it and key_file, or neither")),
    };
    let root_cert = read("ca_file", &settings.ca_file)?;
    Ok((client_tls.is_some() || root_cert.is_some()).then_some(TlsCertificates { client_tls, root_cert }))
}

fn invalid(setting: &str, cause: impl std::fmt::Display) -> StoreError {
    StoreError::Setting(format!("{setting}: {cause}"))
}
