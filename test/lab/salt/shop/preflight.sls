{% from 'shop/work.jinja' import work %}
{{ work('check disk space', 0.2, changes=False) }}
{{ work('check clock sync', 0.1, changes=False) }}
{{ work('refresh package index', 1.0) }}
{{ work('check TLS certificate', 0.2, changes=False) }}
{{ work('reach artifact store', 0.4, changes=False) }}
{{ work('silence alerts', 0.2) }}
