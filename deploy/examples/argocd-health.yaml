# Teaches Argo CD a DNSSync's health. Merge it into argocd-cm; applying it would replace your settings:
#   kubectl patch configmap argocd-cm --namespace argocd --patch-file argocd-health.yaml
data:
  resource.customizations.health.zonegate.io_DNSSync: |
    local health = {status = "Progressing", message = "Waiting for Zonegate"}
    if obj.status == nil then
      return health
    end
    if obj.status.health == "Ready" then
      health.status = "Healthy"
    elseif obj.status.health == "Degraded" then
      health.status = "Degraded"
    end
    for _, condition in ipairs(obj.status.conditions or {}) do
      if condition.type == "Ready" then
        health.message = condition.message
      end
    end
    return health
