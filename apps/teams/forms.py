"""Forms for signing in, signing up and managing members."""

from django import forms
from django.contrib.auth.forms import AuthenticationForm, UserCreationForm

from apps.teams.models import Role, Team, User
from apps.teams.throttle import WAIT_MINUTES, is_throttled


class SignInForm(AuthenticationForm):
    def get_invalid_login_error(self) -> forms.ValidationError:
        if self.request and is_throttled(self.request, self.cleaned_data["username"]):
            return forms.ValidationError(
                f"Too many failed attempts. Try again in {WAIT_MINUTES} minutes."
            )
        return forms.ValidationError("That username and password do not match an account.")


class AccountForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ("username", "email")
        help_texts = {"username": "", "email": "Optional. Used only to reset your password."}  # noqa: RUF012

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        self.fields["password1"].help_text = "At least 8 characters, and not a common one."
        self.fields["password2"].help_text = ""


class EmailForm(forms.ModelForm):  # type: ignore[type-arg]
    """It asks for the password, because the address can reset that."""

    password_now = forms.CharField(
        label="Your password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    class Meta:
        model = User
        fields = ("email",)
        help_texts = {"email": "Used only to reset your password. Empty removes it."}  # noqa: RUF012

    def clean_password_now(self) -> None:
        if not self.instance.check_password(self.cleaned_data["password_now"]):
            raise forms.ValidationError("That is not your password.")


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=int, initial=Role.MEMBER)


class RetentionForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Team
        fields = ("recording_days",)
