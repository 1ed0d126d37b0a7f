"""The Solr configset, in `conf/`."""
