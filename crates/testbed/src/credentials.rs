//! The certificate and the static tokens of one cluster.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rcgen::{CertificateParams, KeyPair};

pub(crate) const ADMIN: &str = "admin";
pub(crate) const OPERATOR: &str = "operator";

#[derive(Clone, Copy)]
pub(crate) enum Access {
    Everything,
    OnlyByRbac,
}

pub(crate) struct Credentials {
    /// Self-signed, so it is its own authority. Its key also signs service account tokens.
    pub(crate) certificate: PathBuf,
    pub(crate) key: PathBuf,
    pub(crate) token_file: PathBuf,
    tokens: BTreeMap<String, String>,
}

impl Credentials {
    pub(crate) fn generate(dir: &Path, users: &BTreeMap<String, Access>) -> Result<Self> {
        let (certificate, key, token_file) =
            (dir.join("tls.crt"), dir.join("tls.key"), dir.join("tokens.csv"));
        // The last is where a real node's pods find the API server.
        let names = ["127.0.0.1", "localhost", "10.96.0.1"].map(String::from);
        // As real API servers have. rcgen's default takes a client several times as long to verify.
        let pair = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        fs::write(&certificate, CertificateParams::new(names)?.self_signed(&pair)?.pem())?;
        fs::write(&key, pair.serialize_pem())?;

        let mut tokens = BTreeMap::new();
        let mut rows = String::new();
        for (user, access) in users {
            let token = secret()?;
            let group = match access {
                Access::Everything => "system:masters",
                Access::OnlyByRbac => "unprivileged",
            };
            rows += &format!("{token},{user},{user},{group}\n");
            tokens.insert(user.clone(), token);
        }
        fs::write(&token_file, rows)?;
        Ok(Self { certificate, key, token_file, tokens })
    }

    pub(crate) fn token(&self, user: &str) -> Result<&str> {
        let token = self.tokens.get(user).map(String::as_str);
        token.with_context(|| {
            format!("there is no user {user:?}: add it with ClusterBuilder::admin or ::user")
        })
    }
}

/// Unguessable, since every local user can reach a loopback port.
fn secret() -> Result<String> {
    let random = ring::rand::generate(&ring::rand::SystemRandom::new())
        .ok()
        .context("the system gave no randomness")?;
    Ok(format!("{:032x}", u128::from_ne_bytes(random.expose())))
}
