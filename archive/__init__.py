"""What Haystack stores: tables, the media folder, jobs and the search index."""
