//! Fetching the published model. This is galpi's only use of the network.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};

use crate::store::Environment;
use crate::{Error, Progress, Result};

pub const NAME: &str = "ibm-granite/granite-embedding-107m-multilingual";
const HUB: &str = "https://huggingface.co";
const MEGABYTE: u64 = 1_000_000;
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Published {
    pub name: &'static str,
    bytes: u64,
    pub sha256: &'static str,
}

pub const FILES: [Published; 3] = [
    Published {
        name: "config.json",
        bytes: 697,
        sha256: "aa3b6a5d1d6efeacdb844fb8ba773556463af2195003ad5e70a6f014d11be9cf",
    },
    Published {
        name: "tokenizer.json",
        bytes: 9_081_382,
        sha256: "7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78",
    },
    Published {
        name: "model.safetensors",
        bytes: 214_000_232,
        sha256: "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
    },
];

/// Puts [`FILES`] in `folder`, each as it was published.
pub fn download(environment: &Environment, folder: &Path, progress: &dyn Progress) -> Result<()> {
    let hub = environment.get("HF_ENDPOINT").unwrap_or(HUB).trim_end_matches('/');
    #[expect(
        deprecated,
        reason = "it lacks post-quantum secrecy, which public files don't need; its successor is a large C build"
    )]
    let ciphers = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(ciphers);
    let settings = ureq::Agent::config_builder().tls_config(tls.build());
    let agent =
        settings.timeout_connect(Some(PATIENCE)).timeout_recv_response(Some(PATIENCE)).build().new_agent();
    for file in &FILES {
        let (address, path) = (format!("{hub}/{NAME}/resolve/main/{}", file.name), folder.join(file.name));
        progress.begin(
            &format!("Downloading {}, in MB", file.name),
            Some(file.bytes.div_ceil(MEGABYTE) as usize),
        );
        let fetched = fetch(&agent, &address, file.bytes, &path, progress);
        progress.end();
        let digest = fetched.and_then(|()| sha256_of(&path)).map_err(|cause| {
            Error::failed("DOWNLOAD_FAILED", format!("couldn't download {address}: {cause}"))
                .hint("Try again, or fetch the model another way and give its folder with `--from DIR`.")
        })?;
        if digest != file.sha256 {
            return Err(Error::failed(
                "DIGEST_MISMATCH",
                format!("{address} isn't the file that galpi expects"),
            )
            .hint("Nothing was installed. Try again; a proxy may have changed it, or the publisher."));
        }
    }
    Ok(())
}

fn fetch(
    agent: &ureq::Agent,
    address: &str,
    bytes: u64,
    path: &Path,
    progress: &dyn Progress,
) -> io::Result<()> {
    let response = agent.get(address).call().map_err(ureq::Error::into_io)?;
    // One byte too many is enough to fail the digest.
    let mut body = response.into_body().into_reader().take(bytes + 1);
    let mut file = File::create(path)?;
    while io::copy(&mut body.by_ref().take(MEGABYTE), &mut file)? > 0 {
        progress.advance();
    }
    Ok(())
}

pub fn sha256_of(path: &Path) -> io::Result<String> {
    Ok(hex::encode(<sha2::Sha256 as sha2::Digest>::digest(&*crate::store::map_file(path)?)))
}
