//! The HTTP/1.1 on both sides of the proxy.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::SocketAddr;
use std::path::Path;

use anyhow::{Context, Result};
use ureq::http::header::{CONTENT_LENGTH, CONTENT_TYPE, RETRY_AFTER, TRANSFER_ENCODING};
use ureq::http::{Request, Response};
use ureq::tls::{Certificate, RootCerts};
use ureq::{Agent, Body};

use crate::http::loopback_agent;

pub(super) type Message = Request<Vec<u8>>;

/// The real API server.
pub(super) struct Upstream {
    agent: Agent,
    address: SocketAddr,
}

impl Upstream {
    pub(super) fn new(address: SocketAddr, certificate: &Path) -> Result<Self> {
        let certificate = Certificate::from_pem(&fs::read(certificate)?)?;
        Ok(Self { agent: loopback_agent(RootCerts::new_with_certs(&[certificate])), address })
    }

    pub(super) fn send(&self, mut message: Message) -> Result<Response<Body>> {
        *message.uri_mut() = format!("https://{}{}", self.address, message.uri()).parse()?;
        // A watch lasts as long as its client asked for.
        Ok(self.agent.run(self.agent.configure_request(message).timeout_global(None).build())?)
    }
}

/// Kubernetes' clients state the length of every body that they send.
pub(super) fn read_request(stream: &mut impl BufRead) -> Result<Message> {
    let mut head = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = head.next().context("the client has gone")?;
    let (method, rest) = first.split_once(' ').context("no method")?;
    let (uri, _version) = rest.split_once(' ').context("no URI")?;
    let mut request = Request::builder().method(method).uri(uri);
    let mut length = 0;
    for line in head {
        let (name, value) = line.split_once(':').context("not a header")?;
        if name == CONTENT_LENGTH {
            length = value.trim().parse()?;
        } else {
            request = request.header(name, value.trim());
        }
    }
    let mut body = vec![0; length];
    stream.read_exact(&mut body)?;
    Ok(request.body(body)?)
}

pub(super) fn answer(code: u16, retry_after: Option<u32>, body: String) -> Result<Response<Body>> {
    let content_type = if retry_after.is_some() { "text/plain" } else { "application/json" };
    let mut response = Response::builder().status(code).header(CONTENT_TYPE, content_type);
    if let Some(seconds) = retry_after {
        response = response.header(RETRY_AFTER, seconds);
    }
    Ok(response.body(Body::builder().data(body))?)
}

/// Returns once the body has begun or ended.
pub(super) fn await_body(response: Response<Body>) -> Result<Response<Body>> {
    let (parts, body) = response.into_parts();
    let mut body = BufReader::new(body.into_reader());
    body.fill_buf()?;
    Ok(Response::from_parts(parts, Body::builder().reader(body)))
}

/// Sends each part of the body as it comes, since a watch may never end.
pub(super) fn write_response(response: Response<Body>, client: &mut impl Write) -> Result<()> {
    let (parts, body) = response.into_parts();
    let mut head = format!("HTTP/1.1 {}\r\n{TRANSFER_ENCODING}: chunked\r\n", parts.status);
    for (name, value) in &parts.headers {
        if name != CONTENT_LENGTH && name != TRANSFER_ENCODING {
            head += &format!("{name}: {}\r\n", value.to_str()?);
        }
    }
    client.write_all((head + "\r\n").as_bytes())?;
    let (mut body, mut buffer) = (body.into_reader(), [0; 16 * 1024]);
    loop {
        client.flush()?;
        let length = body.read(&mut buffer)?;
        let size = format!("{length:x}\r\n");
        client.write_all(&[size.as_bytes(), &buffer[..length], b"\r\n"].concat())?;
        if length == 0 {
            return Ok(client.flush()?);
        }
    }
}
