//! Range queries against a Prometheus, or anything that serves its API.

use std::{env, fs, io::BufReader, path::PathBuf, time::Duration};

use anyhow::{Context, anyhow, bail, ensure};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Uri, header};
use serde_json::Value;
use ureq::{
    Agent,
    tls::{RootCerts, TlsConfig},
};

use crate::trace::Reply;

const TOKEN_VARIABLE: &str = "PROMETHEUS_BEARER_TOKEN";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than Prometheus' own two minutes, so that it is the one to say what took too long.
const TIMEOUT: Duration = Duration::from_secs(150);
const MAX_REPLY_BYTES: u64 = 64 << 20;
/// How much of an error page a message shows.
const QUOTED_CHARACTERS: usize = 300;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Flags {
    /// The base URL of a Prometheus that has cAdvisor's and kube-state-metrics' series; may be
    /// repeated. HTTPS trusts the system's authorities, or those in SSL_CERT_FILE
    #[arg(long, value_name = "URL")]
    prometheus: Vec<String>,
    /// A file with a bearer token, which is sent to every --prometheus [default: the value of
    /// PROMETHEUS_BEARER_TOKEN]
    #[arg(long, value_name = "FILE", requires = "prometheus")]
    bearer_token_file: Option<PathBuf>,
    /// A header to send to every --prometheus, as in 'X-Scope-OrgID: team'; may be repeated
    #[arg(long, value_name = "NAME: VALUE", requires = "prometheus")]
    header: Vec<String>,
}

pub(super) struct Server {
    agent: Agent,
    headers: HeaderMap,
    url: String,
    /// The URL without its password.
    pub(super) name: String,
}

/// Instants in Unix seconds, from `start` to `end` inclusive.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub(super) start: i64,
    pub(super) end: i64,
    pub(super) step: i64,
}

impl Flags {
    pub(super) fn servers(&self) -> anyhow::Result<Vec<Server>> {
        self.prometheus.iter().map(|url| Server::new(url, self.headers()?)).collect()
    }

    /// A value may be a secret, so no message repeats it.
    fn headers(&self) -> anyhow::Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        for text in &self.header {
            let pair = text.split_once(':').and_then(|(name, value)| {
                name.trim().parse::<HeaderName>().ok().zip(value.trim().parse().ok())
            });
            let (name, value) =
                pair.context("write --header on one line, as 'X-Scope-OrgID: team'")?;
            headers.append(name, value);
        }
        let has_own = headers.contains_key(header::AUTHORIZATION);
        let token = match &self.bearer_token_file {
            Some(_) if has_own => {
                bail!("give --bearer-token-file or an Authorization header, not both")
            }
            Some(path) => fs::read_to_string(path)
                .with_context(|| format!("cannot read {}", path.display()))?,
            None => match env::var(TOKEN_VARIABLE) {
                Ok(token) if !has_own && !token.is_empty() => token,
                _ => return Ok(headers),
            },
        };
        let value = HeaderValue::try_from(format!("Bearer {}", token.trim())).ok();
        let value = value.filter(|_| !token.trim().is_empty());
        headers.insert(
            header::AUTHORIZATION,
            value.context("the bearer token must be one line of text")?,
        );
        Ok(headers)
    }
}

impl Server {
    fn new(url: &str, headers: HeaderMap) -> anyhow::Result<Self> {
        let is_base =
            |uri: &Uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.query().is_none();
        let uri = url.parse().ok().filter(is_base).context(
            "--prometheus takes a URL such as http://localhost:9090, with its scheme and with no query",
        )?;
        let url = uri.to_string().trim_end_matches('/').to_owned();
        let user = uri.authority().and_then(|authority| authority.as_str().rsplit_once('@'));
        let name = user.map_or(url.clone(), |(user, _)| url.replacen(&format!("{user}@"), "", 1));

        #[allow(
            deprecated,
            reason = "kube uses ring, and a second provider would leave rustls with no default"
        )]
        let crypto = rustls::crypto::ring::default_provider().into();
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(crypto);
        let config = Agent::config_builder()
            .tls_config(tls.root_certs(RootCerts::PlatformVerifier).build())
            .user_agent(concat!(env!("CARGO_BIN_NAME"), "/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(TIMEOUT))
            // A redirect would take the user's headers to a host that they did not name.
            .max_redirects(0)
            .http_status_as_error(false);
        Ok(Self { agent: config.build().into(), headers, url, name })
    }

    /// A whole reply, or an error that shows the query.
    pub(super) fn query(&self, query: &str, range: Range) -> anyhow::Result<Reply> {
        self.request(query, range).map_err(|error| self.error(&format!("{error:#}"), query))
    }

    pub(super) fn error(&self, cause: &str, query: &str) -> anyhow::Error {
        anyhow!("{}: {cause}\n  query: {query}", self.name)
    }

    fn request(&self, query: &str, Range { start, end, step }: Range) -> anyhow::Result<Reply> {
        let mut request = (self.agent.get(format!("{}/api/v1/query_range", self.url)))
            .query("query", query)
            .query_pairs(
                [("start", start), ("end", end), ("step", step)].map(|(k, v)| (k, v.to_string())),
            );
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let (head, body) = request.call().map_err(no_answer)?.into_parts();
        let (status, body) = (head.status, body.into_with_config().limit(MAX_REPLY_BYTES));
        let text_of =
            |name| head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();

        let remedy = "give Prometheus' base URL, which is what comes before /api/v1";
        let is_page = text_of(header::CONTENT_TYPE).contains("html");
        match status {
            StatusCode::NOT_FOUND => bail!("{status}; {remedy}"),
            _ if status.is_redirection() => {
                bail!("{status}, to {}; {remedy}", text_of(header::LOCATION))
            }
            _ if !status.is_success() => {
                let text = body.lossy_utf8(true).read_to_string().ok().filter(|_| !is_page);
                bail!("{status}{}{}", quoted(&text.unwrap_or_default()), self.remedy_for(status));
            }
            _ if is_page => bail!("the reply is a web page; {remedy}"),
            _ => {}
        }
        let reply = Reply::read(BufReader::new(body.reader()))
            .map_err(|error| anyhow!("the reply {error:#}"))?;
        ensure!(
            reply.warnings.is_empty(),
            "the reply is partial, and may lack a peak: {}",
            reply.warnings.join("; "),
        );
        Ok(reply)
    }

    fn remedy_for(&self, status: StatusCode) -> String {
        let has_credentials =
            self.headers.contains_key(header::AUTHORIZATION) || self.url != self.name;
        match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN if has_credentials => {
                "; check the credentials, and whether the server needs a --header too".into()
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => format!(
                "; give a token with --bearer-token-file or {TOKEN_VARIABLE}, or a header with --header"
            ),
            _ => String::new(),
        }
    }
}

fn no_answer(error: ureq::Error) -> anyhow::Error {
    let of_tls = match &error {
        ureq::Error::Io(error) => error.get_ref().and_then(|cause| cause.downcast_ref()),
        _ => None,
    };
    match of_tls {
        Some(rustls::Error::InvalidMessage(_)) => {
            anyhow!("the server does not answer in TLS; if it is meant not to, write http://")
        }
        _ => anyhow!("no answer: {error}"),
    }
}

/// What a server said of its refusal, after a colon. Prometheus says it in JSON.
fn quoted(text: &str) -> String {
    let json: Value = serde_json::from_str(text).unwrap_or_default();
    match json["error"].as_str().unwrap_or(text).trim() {
        "" => String::new(),
        said => format!(": {said:.QUOTED_CHARACTERS$}"),
    }
}
