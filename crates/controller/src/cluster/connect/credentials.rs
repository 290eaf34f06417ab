//! The `Authorization` header, kept apart from the connections so that it outlives them.

use std::fs;

use futures::future::BoxFuture;
use http::{HeaderValue, Request, Response, header::AUTHORIZATION};
use kube::{
    Client, Config,
    client::{AuthError, Body, ConfigExt, middleware::AuthLayer},
    config::ExecConfig,
};
use parking_lot::Mutex;
use secrecy::ExposeSecret;
use tower::{BoxError, Layer, ServiceExt};

type Reply = kube::Result<Response<Body>>;

pub(super) enum Credentials {
    /// There are none, or they are a client certificate, which belongs to the connection.
    NoHeader,
    Token(HeaderValue),
    /// Read again for each request. kube would wait a minute, and send a trailing newline too.
    TokenFile {
        path: String,
        last_good: Mutex<HeaderValue>,
    },
    /// A password, a plugin or a provider. kube runs a plugin again when its token expires.
    Kube(AuthLayer),
}

impl Credentials {
    /// Leaves in `config` only what a connection needs.
    pub(super) fn take_from(config: &mut Config) -> Result<Self, String> {
        let user = &config.auth_info;
        let token = user.token.as_ref().map(ExposeSecret::expose_secret);
        let token = (token.filter(|token| !token.is_empty()))
            .map(|token| bearer(token).map_err(|cause| format!("the token {cause}")));
        let credentials = if let Some(path) = user.token_file.clone().filter(|it| !it.is_empty()) {
            let first = read_token(&path).or_else(|unreadable| token.unwrap_or(Err(unreadable)))?;
            Self::TokenFile { last_good: first.into(), path }
        } else if let Some(token) = token {
            Self::Token(token?)
        } else {
            (config.auth_info.token, config.auth_info.token_file) = (None, None);
            match config.auth_layer() {
                Ok(Some(layer)) => Self::Kube(layer),
                Ok(None) => return Ok(Self::NoHeader),
                Err(error) => return Err(login_failure(&error, config.auth_info.exec.as_ref())),
            }
        };
        let user = &mut config.auth_info;
        (user.token, user.token_file, user.password) = (None, None, None);
        (user.auth_provider, user.exec) = (None, None);
        Ok(credentials)
    }

    /// Fails if the credentials cannot be renewed. The inner result is that of the request.
    pub(super) async fn send(
        &self,
        pool: &Client,
        mut request: Request<Body>,
    ) -> Result<Reply, String> {
        let header = match self {
            Self::NoHeader => None,
            Self::Token(header) => Some(header.clone()),
            Self::TokenFile { path, last_good } => {
                let mut header = last_good.lock();
                // A file that is being rewritten is missing or empty for a moment.
                if let Ok(fresh) = read_token(path) {
                    *header = fresh;
                }
                Some(header.clone())
            }
            Self::Kube(layer) => {
                return match send_through(layer, pool.clone(), request).await {
                    Ok(response) => Ok(Ok(response)),
                    Err(error) => error.downcast().map(|error| Err(*error)).map_err(|error| {
                        format!("cannot renew the credentials: {error}; log in again with kubectl")
                    }),
                };
            }
        };
        request.headers_mut().extend(header.map(|header| (AUTHORIZATION, header)));
        Ok(pool.send(request).await)
    }
}

fn send_through(
    layer: &AuthLayer,
    pool: Client,
    request: Request<Body>,
) -> BoxFuture<'static, Result<Response<Body>, BoxError>> {
    let send = tower::service_fn(move |request| {
        let pool = pool.clone();
        async move { pool.send(request).await.map_err(BoxError::from) }
    });
    Box::pin(layer.layer(send).oneshot(request))
}

/// Why kube cannot make a client.
pub(super) fn explain(error: &kube::Error) -> String {
    // rustls has no type for this cause.
    if format!("{error:?}").contains("UnsupportedCertVersion") {
        return "a certificate of the kubeconfig is X.509 version 1, as MicroK8s makes them, and \
                only version 3 is supported; log in with a token, or have a new certificate issued"
            .into();
    }
    error.to_string()
}

fn login_failure(error: &kube::Error, plugin: Option<&ExecConfig>) -> String {
    let Some(plugin) = plugin else { return error.to_string() };
    let cause = match error {
        kube::Error::Auth(AuthError::AuthExecStart(error)) => {
            format!("cannot be run: {error}. {}", plugin.install_hint.as_deref().unwrap_or(""))
        }
        // kube would show the standard output, which may hold a secret.
        kube::Error::Auth(AuthError::AuthExecRun { out, .. }) => {
            format!("ended with {}. {}", out.status, String::from_utf8_lossy(&out.stderr))
        }
        kube::Error::Auth(AuthError::AuthExecParse(_)) => "printed no ExecCredential".into(),
        error => format!("failed: {error}"),
    };
    format!("the plugin {:?} {}", plugin.command.as_deref().unwrap_or(""), cause.trim_end())
}

fn read_token(path: &str) -> Result<HeaderValue, String> {
    let text = fs::read_to_string(path).map_err(|error| format!("cannot read {path}: {error}"))?;
    bearer(&text).map_err(|cause| format!("the token file {path} {cause}"))
}

fn bearer(token: &str) -> Result<HeaderValue, &'static str> {
    let token = token.trim();
    if token.is_empty() {
        return Err("is empty");
    }
    let mut header = HeaderValue::try_from(format!("Bearer {token}"))
        .map_err(|_| "holds a line break or another control character")?;
    header.set_sensitive(true);
    Ok(header)
}
