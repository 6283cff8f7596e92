import uuid

from django.conf import settings
from django.db import models


class Author(models.Model):
    name = models.CharField(max_length=100)
    email = models.EmailField(unique=True)
    website = models.URLField(blank=True)
    birth_date = models.DateField(null=True, blank=True)

    def __str__(self) -> str:
        return str(self.name)


class Book(models.Model):
    title = models.CharField(max_length=200)
    slug = models.SlugField(unique=True)
    authors = models.ManyToManyField(Author)
    binding = models.CharField(max_length=9, choices=[("hardback", "Hardback"), ("paperback", "Paperback")])
    price = models.DecimalField(max_digits=5, decimal_places=2)
    pages = models.PositiveSmallIntegerField()
    metadata = models.JSONField(null=True, blank=True)

    def __str__(self) -> str:
        return str(self.title)


class Loan(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    book = models.ForeignKey(Book, models.CASCADE)
    reader = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    created_at = models.DateTimeField()
    returned_at = models.DateTimeField(null=True, blank=True)
