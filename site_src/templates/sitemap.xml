<?xml version="1.0" encoding="utf-8"?>
<{{ container }} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
{% for path in paths %}
<{{ item }}><loc>{{ site.site_url }}{{ path|href }}</loc></{{ item }}>
{% endfor %}
</{{ container }}>
