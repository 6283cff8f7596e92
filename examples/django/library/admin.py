from django.contrib import admin

from .models import Author, Book, Loan

admin.site.register(Author, list_display=["name", "email", "birth_date"], search_fields=["name"])
admin.site.register(Book, list_display=["title", "binding", "price"], list_filter=["binding"])
admin.site.register(Loan, list_display=["book", "reader", "created_at"], date_hierarchy="created_at")
