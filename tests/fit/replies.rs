//! What a gateway, a proxy or a store in front of Prometheus may send, from a stand-in on loopback.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::{Arc, mpsc},
    thread,
};

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tempfile::TempDir;

use crate::{assert_says, command, refused};

const EMPTY: &str = r#"{"status":"success","data":{"resultType":"matrix","result":[]}}"#;

/// Answers each request alike. Returns its address, and the head of each request in lower case.
fn serve(head: &str, body: &str, tls: Option<ServerConfig>) -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (sender, requests)) = (listener.local_addr().unwrap(), mpsc::channel());
    let reply = format!(
        "HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    let tls = tls.map(Arc::new);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            match tls.clone().map(|config| ServerConnection::new(config).unwrap()) {
                Some(session) => answer(StreamOwned::new(session, stream), &reply, &sender),
                None => answer(stream, &reply, &sender),
            }
        }
    });
    (address.to_string(), requests)
}

fn answer(mut stream: impl Read + Write, reply: &str, requests: &mpsc::Sender<String>) {
    let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    // The test may have ended, and the client may have refused the certificate.
    _ = requests.send(head.join("\n").to_lowercase());
    _ = stream.write_all(reply.as_bytes());
}

#[test]
fn each_bad_reply_is_refused_with_its_cause_and_the_query() {
    let partial = |flag: &str| EMPTY.replacen('{', &format!("{{{flag},"), 1);
    for (head, body, cause) in [
        (
            "200 OK",
            &*partial(r#""warnings":["store-1 is down"]"#),
            "is partial, and may lack a peak: store-1 is down",
        ),
        ("200 OK", &partial(r#""isPartial":true"#), "is partial"),
        ("200 OK", &EMPTY[..40], "cannot be read as Prometheus' JSON"),
        ("200 OK\r\ncontent-type: text/html", "<html>", "is a web page; give Prometheus' base URL"),
        ("302 Found\r\nlocation: /login", "", "302 Found, to /login"),
        ("401 Unauthorized", "", "give a token with --bearer-token-file"),
        ("401 Unauthorized", "no org id\n", "401 Unauthorized: no org id; give a token"),
        ("502 Bad Gateway\r\ncontent-type: text/html", "<html>", "502 Bad Gateway\n"),
        ("400 Bad Request", r#"{"status":"error","error":"too long"}"#, "Request: too long\n"),
        ("422 Unprocessable Entity", "too many samples\u{1b}[2J", "too many samples\u{fffd}[2J"),
    ] {
        let (address, _) = serve(head, body, None);
        let message = refused(
            &mut command(&["deploy/web", "--prometheus", &format!("http://{address}")]),
            "",
        );
        assert_says(&message, &[&address, cause, "query: max by"]);
    }
    assert_says(
        &refused(&mut command(&["deploy/web", "--prometheus", "127.0.0.1:9090"]), ""),
        &["with its scheme"],
    );
}

#[test]
fn credentials_reach_the_server_and_no_message() {
    let (dir, (address, requests)) = (TempDir::new().unwrap(), serve("403 Forbidden", "", None));
    fs::write(dir.path().join("token"), "secret-of-file\n").unwrap();
    for (user, token, args, sent) in [
        ("", "secret", &[][..], "authorization: bearer secret"),
        ("", "secret", &["--bearer-token-file", "token"], "authorization: bearer secret-of-file"),
        ("", "secret", &["--header", "Authorization: Own secret"], "authorization: own secret"),
        ("", "", &["--header", "X-Scope-OrgID: secret"], "x-scope-orgid: secret"),
        ("me:secret@", "", &[], "authorization: basic bwu6c2vjcmv0"),
    ] {
        let mut fit =
            command(&["deploy/web", "--prometheus", &format!("http://{user}{address}/prefix/")]);
        let message =
            refused(fit.args(args).env("PROMETHEUS_BEARER_TOKEN", token).current_dir(&dir), "");
        assert!(!message.contains("secret"), "{message}");
        assert_eq!(message.contains("give a token"), !sent.starts_with("authorization"));
        let request = requests.try_recv().unwrap();
        assert!(request.starts_with("get /prefix/api/v1/query_range?"), "{request}");
        assert!(request.lines().any(|line| line == sent), "{request}");
    }
}

#[test]
fn https_to_a_plain_server_is_named() {
    let (dir, listener) = (TempDir::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("https://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        stream.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").unwrap();
        // Closing with the greeting unread would reset the connection.
        _ = stream.read_to_end(&mut Vec::new());
    });
    let authority = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let file = dir.path().join("authority");
    fs::write(&file, authority.cert.pem()).unwrap();
    let mut fit = command(&["deploy/web", "--prometheus", &url]);
    assert_says(&refused(fit.env("SSL_CERT_FILE", file), ""), &["does not answer in TLS"]);
}

#[test]
fn https_trusts_only_the_authorities_that_the_user_has() {
    let dir = TempDir::new().unwrap();
    let [own, other] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap());
    let key = own.signing_key.serialize_der().try_into().unwrap();
    #[allow(deprecated, reason = "ring is the only provider, as in the product")]
    let tls = ServerConfig::builder()
        .with_no_client_auth()
        .with_single_cert(vec![own.cert.der().clone()], key);
    let (address, _) = serve("200 OK", EMPTY, Some(tls.unwrap()));
    for (trusted, outcome) in
        [(other, "invalid peer certificate"), (own, "no pod of Deployment/web")]
    {
        let file = dir.path().join("authority");
        fs::write(&file, trusted.cert.pem()).unwrap();
        let mut fit =
            command(&["deploy/web", "--days", "1", "--prometheus", &format!("https://{address}")]);
        assert_says(&refused(fit.env("SSL_CERT_FILE", file), ""), &[outcome]);
    }
}
