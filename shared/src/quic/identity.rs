//! A host's certificate and secret.

use std::io;
use std::path::PathBuf;

use rustls::pki_types::PrivatePkcs8KeyDer;

use super::tls;
use crate::invite::{Address, Invite, Secret};

/// What comes before the 32 bytes of an Ed25519 key in PKCS #8 (RFC 8410).
const ED25519_PKCS8_PREFIX: [u8; 16] = [
    0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20,
];

/// Who a host is. Invites stay valid for as long as it keeps the same one.
#[derive(Clone)]
pub struct Identity {
    pub(crate) certificate: Vec<u8>,
    pub(crate) key: Vec<u8>,
    pub(crate) secret: Secret,
}

crate::opaque_debug!(Identity);

impl Identity {
    /// The same parts always give the same identity, which a repeatable simulation needs.
    #[doc(hidden)]
    pub fn from_parts(key: [u8; 32], secret: Secret) -> Result<Self, IdentityError> {
        let key = [&ED25519_PKCS8_PREFIX[..], &key].concat();
        let certificate = rcgen::KeyPair::from_pkcs8_der_and_sign_algo(
            &PrivatePkcs8KeyDer::from(&key[..]),
            &rcgen::PKCS_ED25519,
        )
        .and_then(|pair| {
            rcgen::CertificateParams::new(["backswing".to_owned()])?.self_signed(&pair)
        })
        .map_err(|error| IdentityError::Generate(error.to_string()))?;
        Ok(Self {
            certificate: certificate.der().to_vec(),
            key,
            secret,
        })
    }

    /// An invite to this host at `address`.
    pub fn invite(&self, address: impl Into<Address>) -> Invite {
        Invite::new(
            address.into(),
            tls::fingerprint(&self.certificate),
            self.secret,
        )
    }
}

/// Why an identity couldn't be made, saved or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum IdentityError {
    #[error("can't make a certificate: {0}")]
    Generate(String),
    #[error("can't use the identity file {path:?}: {cause}")]
    #[non_exhaustive]
    File { path: PathBuf, cause: io::Error },
    #[error("{path:?} is not a usable identity: {cause}")]
    #[non_exhaustive]
    Damaged { path: PathBuf, cause: String },
}
