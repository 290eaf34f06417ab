//! Reading kubeconfig files by kubectl's rules. kube's own loader gives up on a missing file in a
//! list, and on a `NO_PROXY` with an empty entry, as `NO_PROXY=$NO_PROXY,host` makes.

use std::{env, io::ErrorKind, path::Path};

use http::Uri;
use kube::{
    Config,
    config::{ExecAuthCluster, Kubeconfig, KubeconfigError},
};

use super::proxy;

pub(super) enum Search {
    Found(Box<Config>),
    /// No file chooses a cluster, for this reason.
    Nothing(String),
}

/// A broken file is an error, and no reason to turn to another cluster.
pub(super) fn search() -> Result<Search, String> {
    let list = env::var_os("KUBECONFIG").unwrap_or_default();
    let mut paths: Vec<_> = env::split_paths(&list).filter(|path| path != Path::new("")).collect();
    let is_listed = !paths.is_empty();
    if !is_listed {
        paths.extend(env::home_dir().map(|home| home.join(".kube").join("config")));
    }

    let (mut merged, mut reasons) = (Kubeconfig::default(), Vec::new());
    for path in paths {
        match Kubeconfig::read_from(&path) {
            Ok(mut file) => {
                file.current_context.take_if(|name| name.is_empty());
                reasons.push(format!("{} has no current-context", path.display()));
                merged = merged.merge(file).map_err(|error| unreadable(&path, error))?;
            }
            // A pod's user may have no access to its own home.
            Err(KubeconfigError::ReadConfig(error, _))
                if error.kind() == ErrorKind::NotFound || !is_listed =>
            {
                reasons.push(format!("cannot read {}: {error}", path.display()));
            }
            Err(error) => return Err(unreadable(&path, error)),
        }
    }
    match &merged.current_context {
        Some(name) => match load_context(&merged, name) {
            Ok(config) => Ok(Search::Found(config.into())),
            Err(cause) => Err(format!("in the kubeconfig's context {name:?}, {cause}")),
        },
        None if reasons.is_empty() => Ok(Search::Nothing("KUBECONFIG is not set".into())),
        None => Ok(Search::Nothing(reasons.join(", "))),
    }
}

fn unreadable(path: &Path, error: KubeconfigError) -> String {
    let cause = match error {
        // The snippet would show the lines around the fault, and those hold secrets.
        KubeconfigError::Parse(error) => error.without_snippet().to_string(),
        KubeconfigError::ReadConfig(error, _) => error.to_string(),
        error => error.to_string(),
    };
    format!("cannot read {}: {cause}", path.display())
}

fn load_context(kubeconfig: &Kubeconfig, name: &str) -> Result<Config, String> {
    let context = (kubeconfig.contexts.iter().find(|entry| entry.name == name))
        .and_then(|entry| entry.context.as_ref())
        .ok_or("nothing is defined; choose one from `kubectl config get-contexts`")?;
    let cluster = (kubeconfig.clusters.iter().find(|entry| entry.name == context.cluster))
        .and_then(|entry| entry.cluster.as_ref())
        .ok_or_else(|| format!("the cluster {:?} is not defined", context.cluster))?;
    let user = (kubeconfig.auth_infos.iter())
        .find(|entry| Some(&entry.name) == context.user.as_ref())
        .and_then(|entry| entry.auth_info.clone());

    let server = cluster.server.as_ref().ok_or("the cluster has no server")?;
    let server: Uri = server.parse().map_err(|error| format!("the server is no URL: {error}"))?;
    if !matches!(server.scheme_str(), Some("https" | "http")) {
        return Err("the server must start with https:// or http://".into());
    }
    // This form holds the authority's certificates, whether they are inline or in a file.
    let loaded = ExecAuthCluster::try_from(cluster).map_err(|error| error.to_string())?;

    let mut config = Config::new(server);
    config.proxy_url = proxy::choose(cluster.proxy_url.as_deref(), &config.cluster_url)?;
    config.root_cert =
        loaded.certificate_authority_data.as_deref().map(certificates).transpose()?;
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or_default();
    config.tls_server_name = cluster.tls_server_name.clone().filter(|name| !name.is_empty());
    if let Some(namespace) = context.namespace.clone().filter(|name| !name.is_empty()) {
        config.default_namespace = namespace;
    }
    config.auth_info = user.unwrap_or_default();
    if let Some(plugin) = &mut config.auth_info.exec {
        plugin.cluster = plugin.provide_cluster_info.then_some(loaded);
    }
    Ok(config)
}

fn certificates(bundle: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    let blocks = pem::parse_many(bundle)
        .map_err(|error| format!("the certificate authority is not PEM: {error}"))?;
    let certificates = blocks.into_iter().filter(|block| block.tag() == "CERTIFICATE");
    Ok(certificates.map(pem::Pem::into_contents).collect())
}
