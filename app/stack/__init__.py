"""PostgreSQL, Redis and Solr, run privately for `haystack serve --full-stack`."""
