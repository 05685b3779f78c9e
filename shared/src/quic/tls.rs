//! TLS with a pinned certificate in place of certificate authorities.

use std::sync::Arc;

use ring::digest::{SHA256, digest};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::ring::kx_group;
use rustls::crypto::{CryptoProvider, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use rustls::{
    AlertDescription, CertificateError, DigitallySignedStruct, Error, PeerIncompatible,
    SignatureScheme,
};

use super::{WebIdentity, http3};
use crate::invite::Fingerprint;

/// It has no version in it: the proof does, so that a mismatch gets a clear message.
const ALPN: &[u8] = b"backswing";

/// Named, not taken from the process, where the game may have installed another or two.
#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds five times faster"
)]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

pub(crate) fn fingerprint(certificate: &[u8]) -> Fingerprint {
    let mut fingerprint = Fingerprint::default();
    fingerprint.copy_from_slice(digest(&SHA256, certificate).as_ref());
    fingerprint
}

pub(crate) fn server(certificate: &[u8], key: &[u8]) -> Result<rustls::ServerConfig, Error> {
    let key = PrivatePkcs8KeyDer::from(key.to_vec());
    let mut config = rustls::ServerConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_single_cert(vec![certificate.to_vec().into()], key.into())?;
    config.alpn_protocols = vec![ALPN.to_vec()];
    config.send_tls13_tickets = 0;
    Ok(config)
}

/// Has `config` serve browsers too, with a certificate of their own.
pub(super) fn admit_browsers(config: &mut rustls::ServerConfig, web: Arc<WebIdentity>) {
    let native = config.cert_resolver.clone();
    config.cert_resolver = Arc::new(ByProtocol { native, web });
    config.alpn_protocols.push(http3::ALPN.to_vec());
}

pub(super) fn certified_key(certificate: &[u8], key: &[u8]) -> Result<Arc<CertifiedKey>, Error> {
    let key = PrivatePkcs8KeyDer::from(key.to_vec());
    let key = provider().key_provider.load_private_key(key.into())?;
    let chain = vec![certificate.to_vec().into()];
    Ok(Arc::new(CertifiedKey::new(chain, key)))
}

/// Chooses a certificate by the protocol that a newcomer asks for.
#[derive(Debug)]
struct ByProtocol {
    native: Arc<dyn ResolvesServerCert>,
    web: Arc<WebIdentity>,
}

impl ResolvesServerCert for ByProtocol {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        if hello.alpn()?.any(|protocol| protocol == ALPN) {
            self.native.resolve(hello)
        } else {
            Some(self.web.certificate())
        }
    }
}

pub(crate) fn client(pinned: Fingerprint) -> Result<rustls::ClientConfig, Error> {
    // Offered any other, rustls's server takes P-384, which costs both ends many times more.
    let offer = CryptoProvider {
        kx_groups: vec![kx_group::X25519],
        ..Arc::unwrap_or_clone(provider())
    };
    let mut config = rustls::ClientConfig::builder_with_provider(offer.into())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Pinned {
            pinned,
            provider: provider(),
        }))
        .with_no_client_auth();
    config.alpn_protocols = vec![ALPN.to_vec()];
    Ok(config)
}

/// Whether a handshake failed because the host's certificate is not the invite's.
pub fn is_wrong_fingerprint(error: &quinn_proto::ConnectionError) -> bool {
    let refusal = quinn_proto::TransportErrorCode::crypto(AlertDescription::AccessDenied.into());
    matches!(error, quinn_proto::ConnectionError::TransportError(error) if error.code == refusal)
}

/// Accepts one certificate, from whoever holds its key.
#[derive(Debug)]
struct Pinned {
    pinned: Fingerprint,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if fingerprint(certificate) == self.pinned {
            Ok(ServerCertVerified::assertion())
        } else {
            // rustls reports this one with the alert that `is_wrong_fingerprint` looks for.
            Err(CertificateError::ApplicationVerificationFailure.into())
        }
    }

    fn verify_tls12_signature(
        &self,
        _message: &[u8],
        _certificate: &CertificateDer<'_>,
        _signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(PeerIncompatible::Tls13RequiredForQuic.into())
    }

    // Anyone can copy a certificate. Only this check shows that the host owns it.
    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(
            message,
            certificate,
            signature,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider
            .signature_verification_algorithms
            .supported_schemes()
    }
}
