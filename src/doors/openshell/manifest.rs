//! What the gateway asks when it starts, and when it loads a sandbox's policy.

use tonic::Status;

use super::wire::{
    MiddlewareBinding, MiddlewareDescribeRequest, MiddlewareManifest, Operation, PeerMetadata,
    Phase, ProtocolVersion, ValidateConfigRequest, ValidateConfigResponse,
};

pub const NAME: &str = "paveo";
/// The most that OpenShell passes on.
pub const LARGEST_BODY_BYTES: usize = 4 << 20;

const PROTOCOL: ProtocolVersion = ProtocolVersion { major: 1, minor: 0 };
const CONTRACT: &str = "openshell.supervisor-middleware.contract";

pub fn describe(
    MiddlewareDescribeRequest { gateway }: MiddlewareDescribeRequest,
    audience: &str,
) -> Result<MiddlewareManifest, Status> {
    let gateway = gateway.unwrap_or_default();
    if gateway.protocol_version.is_some_and(|version| version.major != PROTOCOL.major) {
        return Err(Status::failed_precondition("paveo speaks only version 1 of the protocol"));
    }
    if let Some(unknown) = gateway.required_capabilities.iter().find(|name| *name != CONTRACT) {
        return Err(Status::failed_precondition(format!("paveo does not support {unknown:.128}")));
    }
    let binding = |operation: Operation, phase: Phase| MiddlewareBinding {
        operation: operation.into(),
        phase: phase.into(),
        max_payload_bytes: LARGEST_BODY_BYTES as u64,
    };
    Ok(MiddlewareManifest {
        name: NAME.into(),
        bindings: vec![
            binding(Operation::HttpRequest, Phase::PreCredentials),
            binding(Operation::HttpResponse, Phase::PreReturn),
        ],
        expected_audience: audience.into(),
        extension: Some(PeerMetadata {
            protocol_version: Some(PROTOCOL),
            implementation_name: NAME.into(),
            implementation_version: env!("CARGO_PKG_VERSION").into(),
            supported_capabilities: vec![CONTRACT.into()],
            required_capabilities: vec![CONTRACT.into()],
        }),
    })
}

/// A setting that was ignored would look like one that is in force.
pub fn validate(ValidateConfigRequest { config }: ValidateConfigRequest) -> ValidateConfigResponse {
    let valid = config.is_none_or(|config| config.fields.is_empty());
    let reason = "paveo takes no `config`; put thresholds under `gate.egress` in its own policy";
    ValidateConfigResponse { valid, reason: if valid { "" } else { reason }.into() }
}
