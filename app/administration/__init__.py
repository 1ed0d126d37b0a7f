"""Users, the audit log and webhooks: all for administrators."""
